"""What all commands share: help, exit statuses, summaries and progress."""

import os
import pty
import re
import subprocess

import pytest
from conftest import ROOT
from phantoms import save_scan


def command_names(tracta, *group):
    listed = tracta(*group, "--help").stdout.partition("Subcommands:\n")[2].partition("\n\n")[0]
    names = re.findall(r"^  (\w+)", listed, re.MULTILINE)
    return [found for name in names for found in command_names(tracta, *group, name)] or [group]


def test_every_command_has_help_with_an_example(tracta):
    commands = command_names(tracta)
    assert {("dti", "fit"), ("flow",), ("info",)} < set(commands)
    for command in commands:
        text = tracta(*command, "--help").stdout
        assert f"Example:\n  tracta {' '.join(command)}" in text
        assert all(option in text for option in ("--device", "--threads", "--force", "--quiet", "--json"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Usage: tracta [OPTIONS]"),
        ("dti", "Usage: tracta dti [OPTIONS]"),
        ("dti fit dwi.nii -o out --method", "--method needs a value"),
        ("dti fit dwi.nii -o out -o other", "--output may be given only once"),
        ("dti stats . -o out.TSV", "End its name in .csv"),
        ("hist in.png -o out.png", "End its name in .csv"),
        ("dti fitt dwi.nii", "'fitt'"),
        ("dti fit dwi.nii", "--output is required"),
        ("dti fit dwi.nii -o out --metod ols", "'--metod'"),
        ("dti fit dwi.nii -o out --method nlls", "ols, wls, iwls"),
        ("dti fit dwi.nii -o out --maps fa,adc", "'adc'"),
        ("dti fit dwi.nii -o out --threads 0", "--threads"),
        ("dti fit dwi.nii -o out --device tpu", "'tpu'"),
        ("dti fit dwi.nii -o out --grad a --bvec b", "not both"),
        ("dti track dwi.nii -o out.xyz", ".tck"),
        ("dti track dwi.nii -o out.tck --shard 0/2", "I from 1"),
        ("dti track dwi.nii -o out.tck --shard 3/2", "I from 1"),
        ("dti track dwi.nii -o out.tck --shard 2", "I/N"),
        ("dti track dwi.nii -o out.tck --shard 1/2 --select 5", "--select"),
        ("dti track dwi.nii -o out.tck --step 0", "--step"),
        ("dti track dwi.nii -o out.tck --step nan", "--step"),
        ("dti track dwi.nii -o out.tck --seeds -5", "--seeds"),
        ("dti track dwi.nii -o out.tck --angle 200", "--angle"),
        ("dti track dwi.nii -o out.tck --min-length 50 --max-length 20", "--min-length"),
        ("dti track dwi.nii -o out.tck --include 1,2,3", "X,Y,Z,R"),
        ("dti track dwi.nii -o out.tck --seed-mask a --seed-points b", "not both"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(tracta, tmp_path, words, cause):
    save_scan(tmp_path)
    result = tracta(*words.split(), status=2)
    assert cause in result.stderr and result.stdout == ""
    assert len(list(tmp_path.iterdir())) == 3


def test_info_gives_the_cure_that_fits_the_file(tracta, tmp_path):
    tracta("dti", "fit", save_scan(tmp_path), "-o", "fit", "--maps", "fa")
    assert "such as fit/fa.nii.gz" in tracta.error("info", "fit")
    tracta("dti", "stats", "fit", "--roi", "all=fit/fa.nii.gz", "-o", "stats.csv")
    assert "a table of results" in tracta.error("info", "stats.csv")
    (tmp_path / "report.html").write_text("<!doctype html>")
    assert "not a kind of file that Tracta reads" in tracta.error("info", "report.html")
    (tmp_path / "fit/fa.nii.gz").rename(tmp_path / "unnamed")
    assert tracta.json("info", "unnamed")["volumes"] == 1
    assert "it has 1 volume," in tracta.error("dti", "track", "unnamed", "-o", "out.tck")


def test_summaries_go_where_they_should(tracta, tmp_path):
    fit = ["dti", "fit", save_scan(tmp_path), "-o", "out", "--maps", "fa", "--force"]
    plain = tracta(*fit)
    assert plain.stdout == "" and "Fitted 24 voxels" in plain.stderr and "\r" not in plain.stderr
    quiet = tracta(*fit, "--quiet")
    assert quiet.stdout == quiet.stderr == ""
    summary = tracta.json(*fit, "--device", "reference", "--threads", 3)
    assert (summary["device"], summary["threads"], summary["outputs"]) == ("reference", 3, ["out/fa.nii.gz"])
    assert {"read", "fit", "write", "total"} <= set(summary["seconds"])
    one_core = {min(os.sched_getaffinity(0))}
    assert tracta.json(*fit, preexec_fn=lambda: os.sched_setaffinity(0, one_core))["threads"] == 1


def test_a_terminal_gets_a_progress_bar_with_the_time_left(tracta, tmp_path):
    words = ["dti", "track", save_scan(tmp_path), "-o", "t.tck", "--seeds", 10**12]
    terminal, its_end = pty.openpty()
    with subprocess.Popen(tracta.command(*words), cwd=tmp_path, stderr=its_end) as process:
        os.close(its_end)
        shown = b""
        while b"left" not in shown:
            shown += os.read(terminal, 1000)
        process.terminate()
    os.close(terminal)
    assert re.search(rb"\rTracking \[[= ]+\] +\d+%, \d+ \w+ left", shown)


def test_the_command_reference_is_what_the_program_writes(tracta):
    shown = (ROOT / "docs/commands.md").read_text()
    assert tracta("manual").stdout == shown, "Run: tracta manual -o docs/commands.md --force"
    assert all(f"\n## {' '.join(command)}\n" in shown for command in command_names(tracta))


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("de", "demo devices"),
        ("dti f", "fit"),
        ("dti fit dwi.nii --m", "--maps --mask --method"),
        ("dti fit --method ", "iwls ols wls"),
        ("dti fit a.nii -o b --device c", "cpu cuda"),
        ("dti fit ", ""),
    ],
)
def test_bash_completes_commands_options_and_choices(tracta, line, offered):
    script = tracta("manual", "--format", "bash").stdout
    script += 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tracta tracta "${!#}"; echo "${COMPREPLY[*]}"'
    printed = subprocess.check_output(["bash", "-c", script, "bash", "tracta", *line.split(" ")], text=True)
    assert printed.strip() == offered
