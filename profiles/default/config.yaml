# Snakemake reads this beside the Snakefile. The round has its own lock, which a kill frees, and its
# audit trail says which outputs are whole and current.
nolock: true
rerun-incomplete: true
rerun-triggers: mtime
# A failed shard or a failed disclosure audit does not cost the work that can still be done.
keep-going: true
# The default scheduler starts a solver for each decision.
scheduler: greedy
