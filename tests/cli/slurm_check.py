"""scripts/cluster-check runs this, once it has started Slurm."""

import subprocess
import time

from conftest import ROOT, Tracta
from datasets import QUICK, write_phantoms
from studies import assert_same_results, finish_workflow, run_workflow, start_workflow, write_study

ON_SLURM = ["--workflow-profile", ROOT / "workflow/profiles/slurm", "--latency-wait", "5"]
# This Slurm keeps no accounts for sacct.
ON_SLURM += ["--slurm-status-command", "squeue"]
# The executor's own pace suits a busy cluster.
ON_SLURM += ["--slurm-init-seconds-before-status-checks", "3", "--seconds-between-status-checks", "3"]


def of_every_job(field):
    words = ["squeue", "--noheader", "--states=all", f"--format={field}"]
    return sorted(subprocess.check_output(words, text=True).split())


def test_a_killed_job_is_made_up_for_and_the_result_is_the_local_one(tracta, tmp_path):
    settings = write_study(tracta)
    run_workflow(tmp_path, [*settings, "out=local"])

    # While the file `hold` exists, one subject's job works on and on, with partial outputs on the disk.
    wrapper = tmp_path / "tracta"
    wrapper.write_text(
        f"""#!/bin/bash
        if [[ -e hold && $* == "dti run"*/007/* ]]; then
          echo "$SLURM_JOB_ID" >job.new && mv job.new job
          set -- "${{@/#500/1000000000000}}" --include plane:x=999
        fi
        exec {Tracta.path} "$@"
        """
    )
    wrapper.chmod(0o755)
    (tmp_path / "hold").touch()
    settings += [f"tracta={wrapper}", "out=cluster"]
    first = start_workflow(tmp_path, settings, *ON_SLURM)
    deadline = time.monotonic() + 200
    while not ((tmp_path / "job").exists() and (tmp_path / "cluster/scans/007/dti").exists()):
        assert first.poll() is None, first.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.2)
    subprocess.run(["scancel", (tmp_path / "job").read_text().strip()], check=True)
    assert "Failed: '007' of the scans" in finish_workflow(first, status=1)
    assert of_every_job("%T") == ["CANCELLED"] + ["COMPLETED"] * 8
    # Each rule's own threads, however few the machine that submits has.
    assert of_every_job("%c") == list("112244444")

    (tmp_path / "hold").unlink()
    run_workflow(tmp_path, settings, *ON_SLURM)
    assert of_every_job("%T") == ["CANCELLED"] + ["COMPLETED"] * 9
    assert_same_results(tmp_path / "cluster", tmp_path / "local")


def test_a_dataset_gets_the_results_of_one_run(tracta, tmp_path):
    before = of_every_job("%T")
    run_workflow(tmp_path, write_phantoms(tracta), *ON_SLURM)
    assert of_every_job("%T") == [*before, "COMPLETED", "COMPLETED"]
    tracta("run", "my study", "-o", "whole", "--atlas", "phantom/atlas", *QUICK)
    assert_same_results(tmp_path / "results", tmp_path / "whole")
