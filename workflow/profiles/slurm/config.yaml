# Give this as --workflow-profile, so that it replaces the default one, which caps the cores at this machine's.
# Add your site's account and partition with --default-resources slurm_account=NAME slurm_partition=NAME.
executor: slurm
keep-going: true
rerun-incomplete: true
jobs: 200
# Seconds in which a shared file system must show a job's outputs.
latency-wait: 60
