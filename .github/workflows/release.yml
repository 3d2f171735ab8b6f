name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # A build runs on the glibc that it was made with, here 2.28, and on every later one.
          - { runner: ubuntu-24.04, container: "almalinux:8", python: python3.11 }
          - { runner: ubuntu-24.04-arm, container: "almalinux:8", python: python3.11 }
          - { runner: windows-2025, python: python }
          - { runner: macos-15, python: python3 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      PYTHON: ${{ matrix.python }}
    steps:
      - if: matrix.container
        run: dnf install -y findutils gcc git python3.11-pip
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95.0
      - name: Build the wheel and the archive
        run: |
          "$PYTHON" -m venv target/python
          PATH="$PWD/target/python/bin:$PWD/target/python/Scripts:$PATH"
          python -m pip wheel --wheel-dir dist .
          python packaging/release.py dist
      - name: Run a kernel with the wheel's command
        run: |
          PATH="$PWD/target/python/bin:$PWD/target/python/Scripts:$PATH"
          python -m pip install dist/*.whl
          echo 'kernel void k(global int *x) { x[get_global_id(0)] *= 3; }' > target/k.cl
          lanecl run target/k.cl --global 2 x=1,2 | grep -F 'x = [3, 6]'
          lanecl install --prefix target/prefix
      - name: Find the archive
        id: archive
        run: echo "path=$(find dist -name '*.tar.gz' -o -name '*.zip')" >> "$GITHUB_OUTPUT"
      - name: Check a kernel with the Action
        uses: ./
        with:
          archive: ${{ steps.archive.outputs.path }}
          command: lanecl run target/k.cl --global 2 x=1,2
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag dist/*
        env:
          GH_TOKEN: ${{ github.token }}
