# In a checkout: conda env create --file environment.yml && conda activate smallwood && snakemake --cores all
name: smallwood
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  # Snakemake is not on conda-forge, so all pinned packages come through pip.
  - pip:
      - --requirement requirements.lock
      - --editable .
