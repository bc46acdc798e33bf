name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init
    timeout-minutes: 90
    defaults:
      run:
        working-directory: xpk
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git
        working-directory: .
      - uses: actions/checkout@v4
        with:
          path: xpk
          fetch-depth: 0 # The tests build the last release.
      - uses: mamba-org/setup-micromamba@v2

      - name: Get the real JobSet and Kueue, for the tests that run them
        run: |
          scripts/get-controllers "$RUNNER_TEMP/controllers"
          echo "XPK_CONTROLLERS=$RUNNER_TEMP/controllers" >>"$GITHUB_ENV"

      # The repository with the records of upstream, TensorFlow and JAX, and the real CRDs.
      - if: vars.SHARED_REPOSITORY
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARED_REPOSITORY }}
          path: shared
      - if: vars.SHARED_REPOSITORY
        run: .ci/run
      - if: ${{ !vars.SHARED_REPOSITORY }}
        name: The same, less the tests that need those records, which say so
        run: env --unset=CI scripts/test -DXPK_WERROR=ON && scripts/check-macos && scripts/lint

      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: xpk/build/packages/

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build as docs/install.md says
        run: |
          brew install cli11 cmake fmt libarchive llhttp mbedtls@3 nlohmann-json protozero spdlog utf8proc yaml-cpp
          cmake -S . -B build -DCMAKE_PREFIX_PATH="$(brew --prefix libarchive);$(brew --prefix mbedtls@3)"
          cmake --build build --parallel 3
      - name: Run the tests that need no cluster
        run: |
          python3 -m venv "$RUNNER_TEMP/tests"
          "$RUNNER_TEMP/tests/bin/pip" install pytest pyyaml
          XPK_BINARY=build/xpk "$RUNNER_TEMP/tests/bin/pytest" tests/e2e/test_golden.py tests/e2e/test_campaign.py
      - name: See that a local cluster says what it needs
        run: build/xpk cluster list --local 2>&1 | grep 'needs Linux'
