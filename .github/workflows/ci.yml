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
        run: env --unset=CI scripts/test -DXPK_WERROR=ON && scripts/lint

      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: xpk/build/packages/
