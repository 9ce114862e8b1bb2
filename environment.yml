# From this folder: conda env create -f environment.yml (or micromamba create -f environment.yml).
# Exact versions are in requirements.lock; conda-forge's lag a little, so these are lower bounds.
name: lcrlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.10
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - papermill>=2.6
  - psutil>=5.9
  - python-flint>=0.7
  - scipy>=1.13
  - tqdm>=4.66
  # For the tests
  - distributed>=2024.8
  - hatchling>=1.27
  - hypothesis
  - mypy
  - nbval>=0.11
  - pytest>=8
  - pytest-xdist
  - ruff
  - pip
  - pip:
      - --editable .
