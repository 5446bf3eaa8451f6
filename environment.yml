# The same packages as pyproject.toml's dependencies; a test keeps the two in step.
name: gptraj
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - beautifulsoup4>=4.12
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - numpy>=2.0
  - pandas>=3.0
  - pillow>=10
  - plotly>=6.1
  - pooch>=1.8
  - psutil>=5.9
  - pyarrow>=16
  - pyproj>=3.6
  - python-calamine>=0.6
  - scipy>=1.14
  - shapely>=2.1
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - voila>=0.5.8,<0.6
  # pyproj needs sqlite, and an old build of it would overwrite the library that Python uses.
  - sqlite>=3.45
  - pip
  - pip:
      - --editable .
