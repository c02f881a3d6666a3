# Snakemake reads this unless --workflow-profile names another.
cores: all
# One bad subject must not stop the others, and a killed job must run again.
keep-going: true
rerun-incomplete: true
