# Add your site's account and partition with --default-resources slurm_account=NAME slurm_partition=NAME.
executor: slurm
jobs: 200
# Seconds in which a shared file system must show a job's outputs.
latency-wait: 60
