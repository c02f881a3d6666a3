# Snakemake reads this for every run of the workflow.
cores: all
# One bad subject must not stop the others, and a killed job must run again.
keep-going: true
rerun-incomplete: true
