# Snakemake reads this unless --workflow-profile names another.
cores: all
# One bad subject must not stop the others, and a killed job must run again.
keep-going: true
rerun-incomplete: true
# Snakemake does not know this machine's memory. So a dataset's subject takes every core, and runs alone.
set-threads:
  subject: 1024
