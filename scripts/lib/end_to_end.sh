# shellcheck shell=bash
# Running the end-to-end tests. Source it from bash.

# shellcheck source=scripts/lib/kubernetes.sh
source "$(dirname "${BASH_SOURCE[0]}")/kubernetes.sh"
# shellcheck source=scripts/lib/jax.sh
source "$(dirname "${BASH_SOURCE[0]}")/jax.sh"
# shellcheck source=scripts/lib/release.sh
source "$(dirname "${BASH_SOURCE[0]}")/release.sh"

end_to_end_tests=$root/tests/e2e

# run_end_to_end_tests PROGRAM [PYTEST_OPTION...]
run_end_to_end_tests() {
  install_packages bubblewrap curl docker-registry fish git jq mandoc openssl protobuf-compiler python3-jsonschema \
    python3-pexpect python3-pytest python3-pytest-xdist python3-venv python3-yaml zsh
  provide_lab
  provide_jax || say "Could not get JAX"
  provide_release || say "Could not build the last release"
  # The python3 on PATH need not be the one that has Debian's packages. Much of a test is waiting.
  XPK_BINARY=$1 XPK_JAX=$jax XPK_RELEASE=$release /usr/bin/python3 -m pytest "$end_to_end_tests" \
    --numprocesses="$(($(nproc) + 1))" --maxprocesses=6 --dist=loadfile "${@:2}"
}
