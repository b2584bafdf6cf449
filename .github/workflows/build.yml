name: Test and build

on: [push, pull_request]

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
      - run: bash .ci/run
      - run: python -m uv run --group build pyinstaller --noconfirm pyinstaller.spec
      - run: python -m uv run python desktop/check.py dist/MedSeg/medseg
      # An artifact loses links and permissions unless it is packed first.
      - run: tar -czf MedSeg.tar.gz -C dist "$([ -d dist/MedSeg.app ] && echo MedSeg.app || echo MedSeg)"
      - uses: actions/upload-artifact@v4
        with:
          name: MedSeg-${{ runner.os }}
          path: MedSeg.tar.gz
