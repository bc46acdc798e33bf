# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Source it from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build
checked_build=$root/build-checked
cache=${XDG_CACHE_HOME:-$HOME/.cache}/xpk-dev
# Lets all checkouts share what ccache holds.
export CCACHE_BASEDIR=$root

libraries=(libacl1-dev libarchive-dev libcli11-dev libfmt-dev libhttp-parser-dev libmbedtls-dev
  libncurses-dev libprotozero-dev libspdlog-dev libutf8proc-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev)
test_libraries=(libgmock-dev libgtest-dev)

say() { printf '\n== %s\n' "$*" >&2; }

# stage NAME COMMAND...: runs it and says how long it took, also in the file XPK_STAGE_TIMES if set.
stage() {
  local start=$SECONDS
  say "$1"
  "${@:2}"
  printf '%5d s  %s\n' $((SECONDS - start)) "$1" | tee -a "${XPK_STAGE_TIMES:-/dev/null}" >&2
}

have() { command -v "$1" >/dev/null; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# install_packages PACKAGE...: those Debian packages that are missing.
install_packages() {
  if ! have apt-get; then
    say "This is not Debian or Ubuntu. Going on, in the hope that it has the like of: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt: ${missing[*]}"
  # One dead source fails the update, and need not stop the install.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# install_from_conda NAME PROGRAM PACKAGE...: makes the environment $cache/NAME from conda-forge,
# unless it has PROGRAM already. Fails if that cannot be done.
install_from_conda() {
  local prefix=$cache/$1 program=$2 conda
  shift 2
  [[ -x $prefix/bin/$program ]] && return
  conda=$(type -P micromamba || type -P mamba || type -P conda) || return
  say "Installing from conda-forge into $prefix: $*"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 &&
    return
  rm -rf "$prefix"
  return 1
}

# configure_build CMAKE_OPTION...
configure_build() {
  install_packages ccache g++ cmake ninja-build "${libraries[@]}"
  say "Building in $build"
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" --log-level=WARNING "$@" >&2
}

# The same for the unit tests and the fuzz targets, which are built apart, with sanitizers and
# without optimisation. clang does that in half the time that g++ takes.
configure_checked_build() {
  install_packages clang-19 libclang-rt-19-dev lld-19 "${test_libraries[@]}"
  build=$checked_build configure_build -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DXPK_TESTS=ON -DXPK_STATIC=OFF \
    -DXPK_SANITIZE=address,undefined,fuzzer-no-link "$@"
}

# Builds the program, unless XPK_BINARY names one. Afterwards it does.
provide_xpk() {
  [[ ${XPK_BINARY:-} ]] && return
  configure_build -DCMAKE_BUILD_TYPE=Release
  cmake --build "$build" --parallel "$(nproc)" --target xpk manual_files >&2
  XPK_BINARY=$build/xpk
}
