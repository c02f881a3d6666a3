"""What the tests of `dti view` share: two small images with known fibres, and a running server."""

import http.client
import json
import os
import shlex
import signal
import subprocess
from urllib.parse import urlencode, urlsplit

import nibabel as nib
import numpy as np

# Stored as a sagittal scan is: the voxel axes run back, up and left.
SHAPE = (36, 28, 32)
AFFINE = np.array([[0, 0, -2, 31], [-2, 0, 0, 35], [0, 2, 0, -27], [0, 0, 0, 1]], float)
MARK_FA = 0.799
POST_FA = 0.408
MARKUP = "<img src=x onerror=alert(1)>"
STRONG = np.array([0.8, 0.6, 0])
WEAK = np.array([-0.36, 0.48, 0.8])


def world_coordinates():
    return np.moveaxis(nib.affines.apply_affine(AFFINE, np.stack(np.indices(SHAPE), -1)), -1, 0)


def write_tensor(path):
    """A block of no direction. In it a mark runs from back to front on the subject's left, and a shorter,
    fainter post stands on the right."""
    x, y, z = world_coordinates()
    tensor = np.zeros((*SHAPE, 6), np.float32)
    tensor[..., :3] = 0.8e-3
    tensor[(abs(x + 16) < 6) & (abs(y) < 28) & (abs(z) < 6), :3] = (0.3e-3, 1.7e-3, 0.3e-3)
    tensor[(abs(x - 16) < 6) & (abs(y) < 6) & (abs(z) < 14), :3] = (0.6e-3, 0.6e-3, 1.2e-3)
    nib.save(nib.Nifti1Image(tensor, AFFINE), path)
    return path


def write_vortex(path):
    """Circles about the z axis."""
    x, y, z = world_coordinates()
    nib.save(nib.Nifti1Image(np.stack([-y, x, 0 * z], -1).astype(np.float32), AFFINE), path)
    return path


def write_crossing(path, degree=8):
    """FODs on the sagittal grid. Everywhere a strong fibre runs along STRONG, and a weaker one crosses it."""
    from dipy.reconst.shm import real_sh_tournier

    x, y, z = np.transpose([STRONG, WEAK])
    harmonics, _, degrees = real_sh_tournier(degree, np.arccos(z), np.arctan2(y, x), legacy=False)
    fod = [0.3, 0.18] @ (harmonics * np.exp(-0.02 * degrees * (degrees + 1)))
    nib.save(nib.Nifti1Image(np.tile(np.float32(fod), (*SHAPE, 1)), AFFINE), path)
    return path


def write_fibres(path, fibres):
    path.parent.mkdir(exist_ok=True)
    nib.streamlines.save(nib.streamlines.Tractogram(fibres, affine_to_rasmm=np.eye(4)), path)
    return path


def rails(x, z, count):
    """Lines from back to front, 40 mm long and 1 mm apart, from x rightwards."""
    return [np.linspace([x + i, -20, z], [x + i, 20, z], 41, dtype=np.float32) for i in range(count)]


def write_results(folder):
    """As `run` leaves it. The tracks are 20 rails at z = 0. A label image on a grid of its own has 7 where
    x < -5 and 300 where x > 5, both only in front of y = 10."""
    folder.mkdir()
    write_tensor(folder / "tensor.nii")
    write_fibres(folder / "tracks.tck", rails(-9.5, 0, 20))
    write_fibres(folder / "bundles/ArcuateL.tck", rails(-24, 10, 6))
    write_fibres(folder / f"bundles/={MARKUP}.tck", rails(20, 10, 2))
    (folder / "bundles.csv").write_text(
        "bundle,status,fibres,mean_length_mm,volume_ml,fa,md,ad,rd,atlas_fa\n"
        "ArcuateL,found,6,40,1.5,0.61,0.0007,0.0012,0.0005,0.52\n"
        f'"\'={MARKUP}",sparse,2,,,,,,,0.4\n'
        "../tracks,missing,0,,,,,,,0.3\n"
    )
    x, y, _ = np.indices((40, 40, 10)) - np.reshape([19.5, 19.5, 4.5], (3, 1, 1, 1))
    labels = np.int16((y > 10) * (7 * (x < -5) + 300 * (x > 5)))
    affine = nib.affines.from_matvec(np.eye(3), [-19.5, -19.5, -4.5])
    nib.save(nib.Nifti1Image(labels, affine), folder / "it's labels.nii.gz")
    (folder / "it's labels.tsv").write_text(f"index\tname\n7\t{MARKUP}\n300\tRight\n")
    return folder


def saved_and_copied(tracta, viewer, recipe, extension="tck"):
    request = {**recipe, "format": extension, "stem": "Bündel_1"}
    command = viewer.ask("command", request).decode()
    return viewer.ask("save", request), run_copied(tracta, command)


def read_fibres(path):
    return list(nib.streamlines.load(path).streamlines)


def run_copied(tracta, command):
    """Runs a command that the viewer gave, and returns its output file."""
    program, *words = shlex.split(command)
    assert program == "tracta"
    tracta(*words, "--force")
    return tracta.folder / words[-1]


def split_message(message):
    """The JSON at the start of a binary reply, and where the rest begins."""
    at = 4 + int.from_bytes(message[:4], "little")
    return json.loads(message[4:at]), at


def decode_message(message):
    """The summary and the fibres, by the description in viewer/dti/fibre_message.hpp."""
    (summary, at), fibres = split_message(message), []
    while at < len(message):
        count, points = map(int, np.frombuffer(message, "<u4", 2, at))
        *origin, unit = np.frombuffer(message, "<f4", 4, at + 8)
        lengths = np.frombuffer(message, "<u4", count, at + 24)
        steps = np.frombuffer(message, "<u2", 3 * points, at + 24 + 4 * count).reshape(-1, 3)
        fibres += np.split(np.array(origin) + unit * steps, np.cumsum(lengths)[:-1])
        at += 24 + 4 * count + (6 * points + 3) // 4 * 4
    return summary, fibres


class Viewer:
    """`tracta dti view` or `capsule view`, which must end cleanly on Ctrl-C and leave no file behind."""

    def __init__(self, tracta, *words, group="dti", browser=False, env=None):
        self.scratch = tracta.folder / "scratch"
        self.scratch.mkdir(exist_ok=True)
        # A large job looks for GPUs on its request's thread. PoCL's LLVM then replaces that thread's signal
        # stack, which ASan would try to unmap as its own.
        asan_options = os.environ["ASAN_OPTIONS"] + ":use_sigaltstack=0"
        self.process = subprocess.Popen(
            tracta.command(group, "view", *words, *([] if browser else ["--no-browser"])),
            cwd=tracta.folder,
            env={**os.environ, "TMPDIR": str(self.scratch), "ASAN_OPTIONS": asan_options, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), self.process.communicate(timeout=60)
        self.port, self.root = urlsplit(self.address).port, urlsplit(self.address).path

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.stop()

    def stop(self):
        if self.process.returncode is not None:
            return
        self.process.send_signal(signal.SIGINT)
        try:
            _, errors = self.process.communicate(timeout=30)
        finally:
            self.process.kill()
        assert self.process.returncode == 0, errors
        assert not list(self.scratch.iterdir())

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def send(self, connection, route, body=None, headers=None):
        content = json.dumps(body) if isinstance(body, dict) else body
        path = route if route.startswith("/") else self.root + route
        connection.request("GET" if body is None else "POST", path, content, headers or {})

    def ask(self, route, body=None, headers=None, status=200):
        connection = self.connect()
        self.send(connection, route, body, headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        assert response.status == status, content[:500]
        return content

    def upload(self, name, content):
        return json.loads(self.ask("upload?" + urlencode({"name": name}), content))

    def recipe(self, **changes):
        scene = json.loads(self.ask("scene"))
        defaults = scene["algorithms"].get(changes.get("algorithm"), scene)["settings"]
        return {**defaults, "regions": [], **changes}
