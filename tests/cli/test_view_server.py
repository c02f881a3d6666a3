"""The server of `dti view`, asked as its page asks, and as nothing else should."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from viewing import (
    MARK_FA,
    Viewer,
    decode_message,
    read_fibres,
    saved_and_copied,
    write_tensor,
    write_vortex,
)

SEED = {"role": "seed", "sphere": [-16, 0, 0, 3]}
FORMATS = ["tck", "trk", "trx", "vtk", "vtp", "dat"]
# Hours of work.
ENDLESS = {"seeds": 1_000_000, "step": 0.03, "min_length": 299, "regions": [SEED]}


@pytest.fixture(scope="module")
def tensor(tmp_path_factory):
    return write_tensor(tmp_path_factory.mktemp("viewer") / "it's a $(tensor).nii")


@pytest.fixture(scope="module")
def viewer(tensor):
    with Viewer(Tracta(tensor.parent), tensor.name) as running:
        yield running


def raw_reply(viewer, request):
    with socket.create_connection(("127.0.0.1", viewer.port), timeout=60) as connection:
        connection.sendall(request.replace("ROOT/", viewer.root).encode())
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read().decode()


def test_the_page_and_all_it_needs_come_from_the_executable(viewer):
    connection = viewer.connect()
    viewer.send(connection, "")
    response = connection.getresponse()
    page = response.read().decode()
    assert "<canvas" in page
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self'")
    for file in re.findall(r'(?:href|src)="([^":]+)"', page):
        assert viewer.ask(file) == (Path(__file__).parents[2] / "viewer/page" / file).read_bytes()


def test_it_opens_on_the_longest_bundle(viewer):
    x, _, z = json.loads(viewer.ask("scene"))["seed"]["centre"]
    assert abs(x + 16) < 6 and abs(z) < 6


def test_fibres_and_figures_are_those_of_the_phantom(viewer):
    summary, fibres = decode_message(viewer.ask("track", viewer.recipe(seeds=50, regions=[SEED])))
    assert summary["fibres"] == summary["shown"] == len(fibres) == 50
    assert summary["mean_length_mm"] == pytest.approx(56, abs=2.5)
    assert summary["mean_value"] == pytest.approx(MARK_FA, abs=0.04)
    assert all(np.ptp(fibre[:, [0, 2]], axis=0).max() < 0.01 for fibre in fibres)


@pytest.mark.parametrize("extension", FORMATS)
def test_a_saved_bundle_is_the_output_of_its_command_and_opens_again(tracta, viewer, extension):
    recipe = viewer.recipe(seeds=80, step=0.7, integrator="rk2", regions=[SEED])
    recipe["regions"].append({"role": "exclude", "box": [-16, -9.5, -9, 0, 9.25, 9]})
    saved, output = saved_and_copied(tracta, viewer, recipe, extension)
    assert saved == output.read_bytes()

    tracked, drawn = decode_message(viewer.ask("track", recipe))
    selection = {"file": viewer.upload(f"a.b.{extension.upper()}", saved), "regions": []}
    opened, reopened = decode_message(viewer.ask("select", selection))
    assert 10 < tracked["fibres"] == opened["fibres"] < 70
    np.testing.assert_allclose(np.concatenate(reopened), np.concatenate(drawn), atol=0.005)
    packed = viewer.upload(f"a.{extension}.gz", gzip.compress(saved))
    assert decode_message(viewer.ask("select", {**selection, "file": packed}))[0] == opened
    converted = viewer.ask("save", {**selection, "format": "trk"})
    np.testing.assert_allclose(
        np.concatenate(read_fibres(io.BytesIO(converted))), np.concatenate(drawn), atol=0.005
    )


def test_the_copied_command_names_a_file_whose_name_is_not_utf_8(tracta):
    name = os.fsdecode("M\xfcller's.nii".encode("latin-1"))
    write_tensor(tracta.folder / "plain.nii").rename(tracta.folder / name)
    with Viewer(tracta, name, "--quiet") as viewer:
        request = viewer.recipe(seeds=20, regions=[SEED], format="tck", stem="bundle")
        command, saved = viewer.ask("command", request).decode(), viewer.ask("save", request)
    search_path = f"{tracta.path.parent}:{os.environ['PATH']}"
    subprocess.run(
        ["bash", "-c", command], cwd=tracta.folder, env={**os.environ, "PATH": search_path}, check=True
    )
    assert (tracta.folder / "bundle.tck").read_bytes() == saved


def test_a_real_scan_with_its_options_gives_the_command_s_fibres_and_figures(tracta, data):
    scan = data / "siemens-sagittal"
    for name in ("dwi.bval", "dwi.bvec"):
        shutil.copy(scan / name, tracta.folder / f"my {name}")
    options = ["--bval", "my dwi.bval", "--bvec", "my dwi.bvec", "--mask", scan / "ref/mask.nii.gz"]
    with Viewer(tracta, scan / "dwi.nii.gz", *options) as viewer:
        regions = [{"role": "include", "box": [-90, -90, 0, 90, 90, 30]}]
        recipe = viewer.recipe(
            seeds=3000, angle=30, fa_stop=0.2, min_length=20, max_length=60, regions=regions
        )
        saved, output = saved_and_copied(tracta, viewer, recipe)
        summary, drawn = decode_message(viewer.ask("track", recipe))
    assert saved == output.read_bytes()
    assert len(drawn) > 100
    np.testing.assert_allclose(np.concatenate(drawn), np.concatenate(read_fibres(output)), atol=0.002)
    tracta("dti", "fit", scan / "dwi.nii.gz", *options, "--maps", "fa", "-o", "maps")
    (row,) = csv.DictReader(
        io.StringIO(tracta("tracts", "stats", output, "--map", "fa=maps/fa.nii.gz").stdout)
    )
    assert summary["mean_length_mm"] == pytest.approx(float(row["mean_length_mm"]), rel=1e-4)
    assert summary["mean_value"] == pytest.approx(float(row["fa_mean"]), rel=1e-4)


@pytest.mark.parametrize("regions", [[], [SEED], [{"role": "seed", "box": [5, -3, -3, 15, 3, 3]}]])
def test_a_vector_field_gives_a_flow_command_with_its_points(tracta, regions):
    with Viewer(tracta, write_vortex(tracta.folder / "vortex.nii")) as viewer:
        recipe = viewer.recipe(seeds=20, steps=50, regions=regions)
        (tracta.folder / "Bündel_1_seeds.txt").write_bytes(viewer.ask("seed-points", recipe))
        saved, output = saved_and_copied(tracta, viewer, recipe)
        refused = {**recipe, "regions": [{**SEED, "role": "exclude"}]}
        assert b"one seed region" in viewer.ask("track", refused, status=400)
    assert saved == output.read_bytes()
    lines = read_fibres(output)
    assert len(lines) == 20 and max(map(len, lines)) == 101
    radii = [np.hypot(line[:, 0], line[:, 1]) for line in lines]
    assert max(np.ptp(radius) for radius in radii if radius[0] < 30) < 0.01
    seeds = np.loadtxt(tracta.folder / "Bündel_1_seeds.txt")
    if regions == [SEED]:
        assert np.linalg.norm(seeds - [-16, 0, 0], axis=1).max() <= 3
    elif regions:
        assert (abs(seeds - [10, 0, 0]) <= [5, 3, 3]).all()


@pytest.mark.release_only
def test_a_file_too_large_to_draw_is_thinned_evenly_and_counted_whole(tracta, tensor):
    fibres = np.zeros((5000, 1000, 3), np.float32)
    fibres[..., 0], fibres[..., 1] = np.linspace(-20, 20, 5000)[:, None], np.linspace(0, 10, 1000)
    tractogram = nib.streamlines.Tractogram(fibres, affine_to_rasmm=np.eye(4))
    nib.streamlines.save(tractogram, tracta.folder / "sorted.tck")
    with Viewer(tracta, tensor, "--tracts", "sorted.tck") as viewer:
        summary, drawn = decode_message(viewer.ask("select", {"file": 0, "regions": []}))
    (tracta.folder / "sorted.tck").unlink()
    assert (summary["fibres"], summary["shown"]) == (5000, 2500)
    assert drawn[-1][0, 0] == pytest.approx(20, abs=0.05)


def test_it_listens_on_loopback_only(viewer):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{viewer.port:04X}")]
    assert listening == [f"0100007F:{viewer.port:04X}"]


def test_every_route_wants_the_token(viewer):
    for root in ("/", "/" + "0" * 32 + "/", viewer.root[:-2] + "/", viewer.root.upper() + "x"):
        for route, body in (("", None), ("scene", None), ("dti/main.js", None), ("track", viewer.recipe())):
            assert b"token" in viewer.ask(root + route, body, status=403)
    viewer.ask(viewer.root[:-1], status=303)


def test_the_host_must_be_this_machine_on_any_port(viewer):
    for host in ("localhost:9", "127.0.0.1", "[::1]:8080", "LocalHost"):
        viewer.ask("alive", headers={"Host": host, "Origin": f"http://{host}"})
    for host in ("site.invalid", "localhost.site.invalid:80", "127.0.0.1:80@site.invalid", ""):
        assert b"Host" in viewer.ask("alive", headers={"Host": host}, status=403)
    assert b"Origin" in viewer.ask("alive", headers={"Origin": "http://site.invalid"}, status=403)


def test_no_request_names_a_path(viewer, tensor):
    files = set(tensor.parent.rglob("*"))
    for route in (
        f"../{tensor.name}".replace(" ", "%20"),
        "%2e%2e/scene",
        "dti/../dti/main.js",
        "tsconfig.json",
    ):
        viewer.ask(route, status=404)
    assert b"not a fibre format" in viewer.ask("upload?name=a.tck/../kept", b"text", status=400)
    assert b"not a fibre format" in viewer.ask("save", viewer.recipe(format="/../kept.tck"), status=400)
    for number in (99, -1, "kept.tck"):
        for route in ("select", "save", "command", "image", "labels", "mask"):
            viewer.ask(route, {"file": number, "image": number, "volume": 0, "regions": []}, status=400)
    assert b"stem" in viewer.ask("command", viewer.recipe(format="tck", stem="a; b"), status=400)
    assert set(tensor.parent.rglob("*")) == files


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seeds": 10**12}, "seeds takes a number from 1 to 1000000"),
        ({"seeds": 2.5}, "whole number"),
        ({"seeds": "5"}, "seeds"),
        ({"step": 0}, "step"),
        ({"step": 1e-30}, "longer step"),
        ({"angle": None}, "angle"),
        ({"fa_stop": -1}, "fa_stop"),
        ({"min_length": 400}, "above the maximum"),
        ({"integrator": "rk3"}, "integrator"),
        ({"algorithm": "probabilistic"}, "algorithm"),
        ({"regions": {}}, "regions"),
        ({"regions": [7]}, "role"),
        ({"regions": [SEED, SEED]}, "role"),
        ({"regions": [{"role": "seed", "sphere": [0, 0, 0]}]}, "four numbers"),
        ({"regions": [{"role": "seed", "sphere": [0, 0, 0, -1]}]}, "radius"),
        ({"regions": [{"role": "seed", "sphere": [1e300, 0, 0, 1]}]}, "region"),
        ({"regions": [{"role": "include", "box": [1, 1, 1, 0, 0, 0]}]}, "sides"),
        ({"regions": [{**SEED, "role": "include"}] * 1001}, "up to 1000"),
    ],
)
def test_a_wrong_recipe_is_refused_with_its_cause(viewer, change, cause):
    assert cause in viewer.ask("track", viewer.recipe(**change), status=400).decode()


def test_a_wrong_body_is_refused_with_its_cause(viewer):
    for body in (b"", b"{", b"[]", b"\xff\xfe", b'{"seeds": 1e999}', b"[" * 400_000 + b"]" * 400_000):
        assert b"JSON" in viewer.ask("track", body, status=400)
    assert b"limit is 1048576" in viewer.ask("track", b" " * 5_000_000, status=413)
    for extension in FORMATS:
        assert viewer.ask(f"upload?name=a.{extension}", b"no fibres here\n", status=422).startswith(
            b"This file"
        )
    viewer.ask("alive")


POST = "POST ROOT/track HTTP/1.1\r\nHost: localhost\r\n"
GET = "GET ROOT/scene HTTP/1.1\r\nHost: localhost\r\n"
MALFORMED = {
    "no HTTP": ("hello\r\n\r\n", 400, "well-formed"),
    "long address": ("GET /" + "a" * 200_000, 414, "too long"),
    "long header": (GET + "X: " + "a" * 200_000 + "\r\n\r\n", 400, "too large"),
    "many headers": (GET + "X: a\r\n" * 50_000 + "\r\n", 400, "too large"),
    "bad range": (GET + "Range: bytes=0-1,9-2\r\n\r\n", 416, "well-formed"),
    "no host": ("GET ROOT/scene HTTP/1.1\r\n\r\n", 403, "Host"),
    "method": ("DELETE ROOT/scene HTTP/1.1\r\nHost: localhost\r\n\r\n", 405, "GET"),
    "no length": (POST + "\r\n", 411, "Content-Length"),
    "chunks": (POST + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 411, "Content-Length"),
    "negative length": (POST + "Content-Length: -1\r\n\r\n", 400, "whole number"),
    "short body": (POST + "Content-Length: 9\r\n\r\n{}", 400, "ends before"),
    "request as a body": (POST + "Content-Length: 99999999\r\n\r\n" + GET + "\r\n", 413, "limit"),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_malformed_http_gets_one_refusal_and_the_server_goes_on(viewer, case):
    request, status, cause = MALFORMED[case]
    reply = raw_reply(viewer, request)
    assert reply.startswith(f"HTTP/1.1 {status} ") and reply.count("HTTP/1.1 ") == 1
    assert cause in reply.partition("\r\n\r\n")[2]
    viewer.ask("alive")


def test_ranges_are_ignored(viewer):
    for ranges in ("5-999999999", "0-1,999999-", ",".join(["0-"] * 2000)):
        assert viewer.ask("scene", headers={"Range": f"bytes={ranges}"}) == viewer.ask("scene")


def start_endless_job(viewer):
    connection = viewer.connect()
    viewer.send(connection, "track", viewer.recipe(**ENDLESS))
    connection.sock.settimeout(0.3)
    with pytest.raises(TimeoutError):
        connection.sock.recv(1)
    return connection


def test_an_abandoned_request_gives_way_to_the_next(viewer):
    start_endless_job(viewer).close()
    assert decode_message(viewer.ask("track", viewer.recipe(seeds=5, regions=[SEED])))[0]["fibres"] == 5


def test_ctrl_c_ends_it_cleanly_in_the_middle_of_a_job_and_frees_the_port(tracta, tensor):
    with Viewer(tracta, tensor) as first:
        connections = [first.connect(), start_endless_job(first)]
        connections[0].connect()
    with Viewer(tracta, tensor, "--port", first.port) as second:
        assert second.port == first.port and second.root != first.root


def test_a_port_in_use_is_a_clear_error(tracta, tensor, viewer):
    message = tracta.error("dti", "view", tensor, "--no-browser", "--port", viewer.port)
    assert f"port {viewer.port}: it is already in use" in message and "--port" in message


def test_what_cannot_be_shown_is_refused_before_serving(tracta, tensor):
    nib.save(nib.Nifti1Image(np.ones((4, 4, 4), np.float32), np.eye(4)), tracta.folder / "fa.nii")
    assert "fa.nii" in tracta.error("dti", "view", "fa.nii")
    assert "absent.tck" in tracta.error("dti", "view", tensor, "--tracts", "absent.tck")
    assert "--port" in tracta.error("dti", "view", tensor, "--port", "65536", status=2)
    vortex = write_vortex(tracta.folder / "vortex.nii")
    assert "--mask" in tracta.error("dti", "view", vortex, "--mask", "fa.nii", status=2)


def test_an_empty_image_opens_with_no_fibres(tracta):
    nib.save(nib.Nifti1Image(np.zeros((4, 4, 1, 3), np.float32), np.eye(4)), tracta.folder / "still.nii")
    with Viewer(tracta, "still.nii") as viewer:
        assert decode_message(viewer.ask("track", viewer.recipe()))[0]["mean_length_mm"] == 0


def test_json_gives_the_address_while_it_serves(tracta, tensor):
    command = tracta.command("dti", "view", tensor, "--no-browser", "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        text = ""
        while (line := process.stdout.readline()) not in ("", "}\n"):
            text += line
        process.send_signal(signal.SIGTERM)
        assert json.loads(text + line)["address"].startswith("http://127.0.0.1:")
        assert (process.stdout.read(), process.wait()) == ("", 0)


def test_the_browser_gets_an_address_that_works_once(tracta, tensor):
    opener, opened = tracta.folder / "xdg-open", tracta.folder / "opened"
    opener.write_text('#!/bin/sh\necho "$1" > address && mv address opened\n')
    opener.chmod(0o755)
    with Viewer(
        tracta, tensor, browser=True, env={"PATH": f"{tracta.folder}:{os.environ['PATH']}"}
    ) as viewer:
        for _ in range(600):
            if not opened.exists():
                time.sleep(0.05)
        path = urlsplit(opened.read_text().strip()).path
        connection = viewer.connect()
        viewer.send(connection, path)
        assert connection.getresponse().headers["Location"] == viewer.root != path
        viewer.ask(path, status=403)


def test_other_commands_do_not_load_the_http_library(tracta):
    libraries = subprocess.run(["ldd", tracta.path], capture_output=True, text=True, check=True).stdout
    assert "libstdc++" in libraries and "httplib" not in libraries


@pytest.mark.release_only
def test_memory_is_flat_over_ten_thousand_requests(tracta, tensor):
    with Viewer(tracta, tensor, "--threads", 2) as viewer:
        recipe, connection, resident = viewer.recipe(seeds=8, regions=[SEED]), viewer.connect(), []
        for count in range(1, 10_001):
            viewer.send(connection, "track", recipe)
            assert len(connection.getresponse().read()) > 2000
            if count % 100 == 0:
                connection.close()
            if count in (4_000, 10_000):
                status = Path(f"/proc/{viewer.process.pid}/status").read_text()
                resident.append(int(re.search(r"VmRSS:\s+(\d+) kB", status)[1]))
    assert resident[1] - resident[0] < 2000
