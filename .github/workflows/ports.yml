# Builds and tests on real machines. This file is linted, but it has never run.
name: ports

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: target/ports/wheels/*.whl
          if-no-files-found: error

  # Each machine builds with its own compilers, and then tries the wheel that users would get.
  native:
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, generator: Ninja }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, generator: Ninja }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc, generator: Visual Studio 17 2022 }
          - { runner: windows-2022, target: x86_64-pc-windows-gnu, generator: MinGW Makefiles }
          - { runner: macos-15, target: aarch64-apple-darwin, generator: Ninja }
    runs-on: ${{ matrix.runner }}
    env:
      CMAKE_GENERATOR: ${{ matrix.generator }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: wheels
          path: wheels

      - name: Install lavapipe on Linux
        if: runner.os == 'Linux'
        run: scripts/install-packages mesa-vulkan-drivers libvulkan-dev glslang-tools ninja-build
      - name: Install MoltenVK
        if: runner.os == 'macOS'
        run: brew install molten-vk vulkan-loader vulkan-headers glslang ninja
      - name: Install lavapipe on Windows
        if: runner.os == 'Windows'
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: mesa:p vulkan-loader:p glslang:p
      # The loader ignores VK_DRIVER_FILES in an administrator's process, such as a job.
      - name: Register lavapipe
        if: runner.os == 'Windows'
        shell: pwsh
        env:
          UCRT: ${{ steps.msys2.outputs.msys2-location }}\ucrt64
        run: |
          $driver = Get-ChildItem $env:UCRT -Recurse -Filter lvp_icd*.json | Select-Object -First 1
          reg add HKLM\SOFTWARE\Khronos\Vulkan\Drivers /v $driver.FullName /t REG_DWORD /d 0 /f
          Add-Content $env:GITHUB_PATH "$env:UCRT\bin"

      - name: Build the library, the tool and the examples
        run: |
          rustup target add ${{ matrix.target }}
          cmake -B build -DKESTRELFFT_RUST_TARGET=${{ matrix.target }}
          cmake --build build --config Release
          cmake --install build --config Release --prefix "$PWD/prefix"
      - name: Check transforms
        run: prefix/bin/kestrelfft check
      - name: Run the examples
        run: ctest --test-dir build --build-config Release --output-on-failure --no-tests=error
      - name: Link with the installed package
        run: |
          cmake -S tests/install -B user -DCMAKE_PREFIX_PATH="$PWD/prefix" -DPROGRAM=../../examples-c/tones.c \
            -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="\$<1:$GITHUB_WORKSPACE/prefix/bin>"
          cmake --build user --config Release
          prefix/bin/shared
          prefix/bin/static
      - name: Try the wheel
        run: |
          python -m pip install numpy
          python -m pip install --no-index --find-links wheels kestrelfft
          python bindings/python/tests/installed.py

  android:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Link the library, the tool and the examples with the NDK
        run: |
          rustup target add aarch64-linux-android
          tools=$ANDROID_NDK_ROOT/toolchains/llvm/prebuilt/linux-x86_64/bin
          export CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=$tools/aarch64-linux-android29-clang
          cmake -B build --toolchain "$ANDROID_NDK_ROOT/build/cmake/android.toolchain.cmake" \
            -DANDROID_ABI=arm64-v8a -DANDROID_PLATFORM=29 -DKESTRELFFT_RUST_TARGET=aarch64-linux-android
          cmake --build build
