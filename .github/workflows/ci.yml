name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The C compiler's outputs for the kernel tests. The first job computes them, and the others read them.
  TEST_REFERENCES: ${{ github.workspace }}/target/references

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0 && rustup component add clippy rustfmt
      - run: sudo apt-get update && sudo apt-get install -y ocl-icd-opencl-dev
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: references
          path: target/references

  others:
    needs: linux
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: references
          path: target/references
      - run: rustup default 1.95.0
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y ocl-icd-opencl-dev
      - if: runner.os == 'Windows'
        run: echo TARGET_CC=gcc >> "$GITHUB_ENV"
      - run: cargo test --locked --no-fail-fast
      - name: Install for the whole machine
        if: runner.os == 'Windows'
        run: cargo test --locked --test systems -- --ignored
