name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - run: make lint

  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: ubuntu-latest, python: "3.13" }
          - { os: macos-latest, python: "3.13" }
          - { os: windows-latest, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install --editable ".[test,book]"
      - run: python -m playwright install --with-deps chromium
      # With no GPTRAJ_DATA these are real downloads. A failure here is clearer than many skips.
      - name: Download the public data sets
        run: python -c "from gptraj_nb.datasets import casia, cross, mocap; cross(); casia(); mocap()"
      # With CI set a skip would fail, and some tests' sample files are not in the repository.
      - run: python -m pytest --nbval -n 2 --dist loadfile
        env:
          CI: ""
