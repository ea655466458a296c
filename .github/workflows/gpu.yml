# See "Continuous integration" in docs/contributing.md.
name: GPU test

# Not for pull requests: a fork's code must not run on our own machine.
on:
  push:
    branches: [main, 'release/*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plan:
    # Without such a runner the jobs would wait for a day.
    if: vars.HAS_GPU_RUNNER == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      suites: ${{ steps.matrix.outputs.suites }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: matrix
        run: echo "suites=$(jq --compact-output '.suites | map(select(.gpu))' ci/matrix.json)" >> "$GITHUB_OUTPUT"

  suite:
    name: CUDA ${{ matrix.toolkit }}, Node ${{ matrix.node }}
    needs: plan
    strategy:
      fail-fast: false
      # Some tests need the GPU to themselves.
      max-parallel: 1
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.suites) }}
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: .ci/run "cuda-$TOOLKIT-node-$NODE_MAJOR"
        env:
          CUDA_TS_REQUIRE_GPU: 1
          TOOLKIT: ${{ matrix.toolkit }}
          NODE_MAJOR: ${{ matrix.node }}

  install:
    needs: suite
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: .ci/run install
        env:
          CUDA_TS_REQUIRE_GPU: 1
