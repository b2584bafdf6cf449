name: Test and build

on:
  push:
  pull_request:
  release:
    types: [published]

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
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: bash .ci/run
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress
          python -m uv run --group build python desktop/build.py
          MSYS_NO_PATHCONV=1 dist/MedSeg-Setup.exe /S
          python -m uv run python desktop/check.py "$LOCALAPPDATA/Programs/MedSeg/medseg.exe"
          mkdir packed && mv dist/MedSeg-Setup.exe packed
      - if: runner.os != 'Windows'
        # An artifact loses links and permissions unless it is packed first.
        run: |
          python -m uv run --group build pyinstaller --noconfirm pyinstaller.spec
          python -m uv run python desktop/check.py dist/MedSeg/medseg
          mkdir packed
          tar -czf "packed/MedSeg-$RUNNER_OS.tar.gz" -C dist "$([ -d dist/MedSeg.app ] && echo MedSeg.app || echo MedSeg)"
      - uses: actions/upload-artifact@v4
        with:
          name: MedSeg-${{ runner.os }}
          path: packed

  attach:
    if: github.event_name == 'release'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: packed
          merge-multiple: true
      - run: gh release upload "$GITHUB_REF_NAME" packed/* --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
