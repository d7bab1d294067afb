# For Linux and macOS. conda-forge has no jaxlib for Windows, so use pip there.
name: memlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - jax>=0.9,<0.12
  - flax>=0.12.3,<0.13
  - optax>=0.2.6,<0.3
  - gymnasium>=1.1,<2
  - numpy>=2.1,<3
  - scipy>=1.14,<2
  - matplotlib-base>=3.10,<4
  - platformdirs>=4,<5
  - tqdm>=4.66,<5
  - jupyterlab>=4.2,<5
  - anywidget>=0.9.18,<0.12
  - ipywidgets>=8.1,<9
  - jupytext>=1.16,<2
  - psutil>=5.9
  - pip
  - pip:
      # conda-forge has neither of these two.
      - gymnax>=1.1,<2
      - distrax>=0.1.7,<0.2
      - --editable .
