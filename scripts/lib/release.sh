# shellcheck shell=bash
# Builds the last release from the project's own history. Source it after setup.sh.
# shellcheck disable=SC2154  # setup.sh sets $root and $cache.

# What its users have stored and typed must keep working. tests/e2e/test_release.py shows that.
released_commit=37d17dd
release=$cache/release-$released_commit

provide_release() {
  [[ -x $release/build/xpk ]] && return
  git -C "$root" cat-file -e "$released_commit" || return
  install_packages clang-19 nettle-dev
  say "Building the last release in $release"
  mkdir -p "$release" && git -C "$root" archive "$released_commit" | tar --extract --directory="$release" &&
    cmake -S "$release" -B "$release/build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
      -DCMAKE_CXX_COMPILER=clang++-19 -DXPK_STATIC=OFF >&2 &&
    cmake --build "$release/build" --parallel "$(nproc)" --target xpk >&2
}
