"""`dti view` on the Siemens scan: from a request to its last byte, beside tckgen and tckedit."""

import http.client
import json
import re
import signal
import subprocess
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bench.dti import stopping_rules
from bench.harness import Bench, Timing, format_seconds, print_table

THREADS = 2
FRAME_SECONDS = 1 / 60
MEMORY_REQUESTS = 10_000
DRAFT_POINTS = 400_000


class Server:
    def __init__(self, address: str, process_id: int) -> None:
        self.address = address
        self.process_id = process_id
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc)

    def ask(self, route: str, recipe: dict[str, Any] | bytes | None = None) -> bytes:
        body = json.dumps(recipe).encode() if isinstance(recipe, dict) else recipe
        self.connection.request("POST" if body else "GET", urlsplit(self.address).path + route, body)
        response = self.connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read().decode())
        return response.read()

    def resident_mebibytes(self) -> float:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+) kB", status)[0]) / 1024


@contextmanager
def serving(executable: Path, *words: object) -> Iterator[Server]:
    command = [str(word) for word in (executable, "dti", "view", *words, "--no-browser", "--quiet")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield Server(process.stdout.readline().strip(), process.pid)
        finally:
            process.send_signal(signal.SIGINT)


def time_requests(
    server: Server, recipe: dict[str, Any], runs: int, route: str = "track"
) -> tuple[Timing, str]:
    """Also says what came."""
    timing = Timing()
    for _ in range(runs):
        start = time.perf_counter()
        message = server.ask(route, recipe)
        timing.seconds.append(time.perf_counter() - start)
    summary = json.loads(message[4 : 4 + int.from_bytes(message[:4], "little")])
    return timing, f"{summary['shown']:,} of {summary['fibres']:,} fibres, {len(message) / 1e6:.2f} MB"


def within_frames(timing: Timing, frames: int) -> str:
    limit = frames * FRAME_SECONDS
    return format_seconds(limit) + ("" if timing.median <= limit else ": MISSED")


def time_fods(server: Server, region: dict[str, Any], runs: int) -> None:
    """For a server that has not deconvolved its scan yet."""
    scene = json.loads(server.ask("scene"))
    recipes = {
        name: {
            **scene["algorithms"][name]["settings"],
            "seeds": region["seeds"],
            "regions": region["regions"],
        }
        for name in ("probabilistic", "deterministic")
    }
    first, sent = time_requests(server, recipes["probabilistic"], 1)
    rows = [["The first, which deconvolves the scan", sent, format_seconds(first.median), ""]]
    for name, recipe in recipes.items():
        timing, sent = time_requests(server, recipe, runs)
        target = within_frames(timing, 3) if name == "probabilistic" else ""
        rows.append([f"2,000 {name} seeds in the opening sphere", sent, str(timing), target])

    # A slice across the first voxel axis is the most scattered in memory.
    width, height, depth = scene["size"]
    glyphs = Timing()
    for column in range(width):
        voxels = array("I", range(column, width * height * depth, width)).tobytes()
        start = time.perf_counter()
        reply = server.ask("glyphs?of=fods", voxels)
        glyphs.seconds.append(time.perf_counter() - start)
    sent = f"{height * depth:,} glyphs, {len(reply) / 1e6:.2f} MB"
    rows.append(["The FODs of a slice", sent, str(glyphs), within_frames(glyphs, 1)])
    header = ["Request", "Sent", "Request to last byte", "Target"]
    print_table("The viewer on the Siemens scan's FODs, two threads", header, rows)


def time_dissection(bench: Bench, scan: Path, sphere: list[float]) -> None:
    """Requests as the page makes them while a region is dragged."""
    tracks, count = bench.folder / "probabilistic.tck", 20_000 if bench.quick else 200_000
    bench.call(bench.executable, "dwi", "track", scan, "-o", tracks, "--select", count)
    rows = []
    with serving(
        bench.executable, scan, "--tracts", tracks, "--threads", THREADS, "--device", "cpu"
    ) as server:
        request = {"file": 0, "regions": [], "draft": True, "points": DRAFT_POINTS}
        first, sent = time_requests(server, request, 1, "select")
        rows.append(["The first, which reads the file", sent, format_seconds(first.median), "", ""])
        for role in ("include", "exclude"):
            request["regions"] = [{"role": role, "sphere": sphere}]
            timing, sent = time_requests(server, request, 5 if bench.quick else 51, "select")
            tckedit = ["tckedit", tracks, "t.tck", f"-{role}", ",".join(map(str, sphere)), "-quiet"]
            peer = bench.measure([*tckedit, "-nthreads", THREADS])
            ratio = f"{peer.median / timing.median:.0f} times"
            rows.append([f"A sphere to {role}", sent, str(timing), str(peer), ratio])
    header = ["Request", "Sent", "Request to last byte", "tckedit, whole process", "Ratio"]
    print_table(f"The viewer dissecting {count:,} probabilistic fibres, two threads", header, rows)


def run(bench: Bench) -> None:
    folder = bench.real_data("diffusion/siemens-sagittal")
    if folder is None:
        return
    scan, mask = folder / "dwi.nii.gz", bench.folder / "mask.nii"
    bench.call(bench.executable, "dti", "fit", scan, "-o", bench.folder, "--maps", "mask", "--format", "nii")

    with serving(bench.executable, scan, "--threads", THREADS, "--device", "cpu") as server:
        scene = json.loads(server.ask("scene"))
        sphere = [round(mm, 1) for mm in (*scene["seed"]["centre"], scene["seed"]["radius"])]
        region = {**scene["settings"], "seeds": 2000, "regions": [{"role": "seed", "sphere": sphere}]}
        brain = {**scene["settings"], "seeds": 100_000, "regions": []}
        ours = [
            time_requests(server, region, 5 if bench.quick else 101),
            time_requests(server, brain, 1 if bench.quick else 9),
        ]

        requests = MEMORY_REQUESTS // (10 if bench.quick else 1)
        resident = {}
        for count in range(1, requests + 1):
            server.ask("track", {**region, "seeds": 500})
            if count in (requests // 10, requests // 2, requests):
                resident[count] = server.resident_mebibytes()
        time_fods(server, region, 5 if bench.quick else 51)

    tckgen = [
        "tckgen",
        scan,
        "t.tck",
        "-algorithm",
        "Tensor_Det",
        "-rk4",
        "-mask",
        mask,
        "-select",
        0,
        "-quiet",
    ]
    tckgen += ["-fslgrad", folder / "dwi.bvec", folder / "dwi.bval", "-nthreads", THREADS]
    tckgen += stopping_rules(region["step"])
    cases = [
        (
            "2,000 in the opening sphere",
            ["-seeds", region["seeds"], "-seed_sphere", ",".join(map(str, sphere))],
            1,
        ),
        ("100,000 in the brain", ["-seeds", brain["seeds"], "-seed_image", mask], 30),
    ]
    rows = []
    for (name, seeding, frames), (timing, sent) in zip(cases, ours, strict=True):
        peer = bench.measure([*tckgen, *seeding])
        target = within_frames(timing, frames)
        rows.append([name, sent, timing, target, peer, f"{peer.median / timing.median:.0f} times"])
    header = ["Seeds", "Sent", "Request to last byte", "Target", "tckgen, whole process", "Ratio"]
    print_table("The viewer on the Siemens scan, RK4, two threads", header, rows)
    print_table(
        "The viewer's memory, over requests of 500 seeds",
        ["Requests", "Resident"],
        [[f"{count:,}", f"{mebibytes:.1f} MiB"] for count, mebibytes in resident.items()],
    )
    time_dissection(bench, scan, sphere)
