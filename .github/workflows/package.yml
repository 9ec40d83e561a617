# UNTESTED: this workflow has never run, and no Windows or macOS build has been made or started.
# Its two commands are those that build and check the Linux folder by hand (docs/packaging.md).
name: Package

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.14"
      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 \
            libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 \
            libxcb-randr0 libxcb-sync1 libxcb-xfixes0 liblapack3 libblas3
      - run: uv run --locked --no-dev --group packaging pyinstaller --noconfirm packaging/evader.spec
      - run: uv run --no-sync python packaging/check.py dist/evader
      - name: Pack it, since an artifact keeps neither links nor permissions
        run: tar -czf evader.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: evader-${{ runner.os }}
          path: evader.tar.gz
