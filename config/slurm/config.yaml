# smallwood run round.yaml --slurm        or        snakemake --profile config/slurm --configfile round.yaml
# Each rule scales its memory and time to the input. Name the account and the partition with
#   --default-resources slurm_account=... slurm_partition=...
executor: slurm
jobs: 200
cores: 4
# A second attempt gets twice the memory and time.
retries: 1
latency-wait: 60
# Slurm is polled seldom, so the rules put short jobs into groups.
group-components:
  - fits=4
