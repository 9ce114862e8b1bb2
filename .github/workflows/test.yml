name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: locked versions, python: "3.11", command: bash .ci/run }
          - { name: lowest versions, python: "3.11", command: make lowest }
          - { name: Colab's versions, python: "3.13", command: make hosted }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - run: ${{ matrix.command }}

  conda:
    name: environment.yml
    runs-on: ubuntu-latest
    timeout-minutes: 40
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-file: environment.yml
      - run: lcrlib reproduce --games 1e5 --output "$RUNNER_TEMP/results"
      - run: pytest -n 2 --dist loadfile
