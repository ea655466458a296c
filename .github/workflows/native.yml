# Builds, tests and packs on Windows and on Arm, with NVIDIA's compilers for each.
name: Native

on:
  workflow_call:

permissions:
  contents: read

jobs:
  run:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          # nvcc before 13.2 refuses the Visual Studio of later images.
          - { platform: win32-x64, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        # PowerShell would take npm's `--` for its own.
        shell: bash
    env:
      # The addons under test are those that are shipped.
      CUDA_TS_PORTABLE: 1
      CUDA_TS_WERROR: 1
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: npm start
      - run: npm test -- --toolkit 12.9 --toolkit 13.2
      # This packs too.
      - run: npm run test:install
      - uses: actions/upload-artifact@v4
        with:
          name: registry-${{ matrix.platform }}
          path: tarballs/registry/cuda-ts-bindings-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
