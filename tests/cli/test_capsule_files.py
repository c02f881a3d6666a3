"""Models and manifests, sound and unsound."""

import struct
import zlib

import numpy as np
import pytest
from capsules import scores_of
from conftest import ROOT
from PIL import Image

LIBSVM = """svm_type c_svc
kernel_type polynomial
degree 3
gamma 0.5
coef0 2
nr_class 2
total_sv 3
rho 0.25
label 1 -1
nr_sv 2 1
SV
1.5 1:0.2 256:0.8\x20
0.5 256:0.4\x20
-2 65:1\x20
"""
SVMLIGHT = """SVM-light Version V6.02
1 # kernel type
3 # kernel parameter -d
7 # kernel parameter -g
0.5 # kernel parameter -s
2 # kernel parameter -r
empty# kernel parameter -u
256 # highest feature index
9 # number of training documents
4 # number of support vectors plus 1
0.25 # threshold b, each following line is a SV (starting with alpha*y)
1.5 1:0.2 256:0.8 #frame 3: red
0.5 256:0.4 #
-2 65:1 #
"""
# Of a red frame, whose only feature is 256, and a grey one, whose only feature is 65.
CUBIC = np.array([1.5 * 2.4**3 + 0.5 * 2.2**3 - 2 * 2**3, 2 * 2**3 - 2 * 2.5**3]) - 0.25
RBF = np.exp(-7 * np.array([[0.08, 0.36, 2], [1.68, 1.16, 0]])) @ [1.5, 0.5, -2] - 0.25


@pytest.fixture(autouse=True)
def two_frames(tmp_path):
    (tmp_path / "video").mkdir()
    for frame, colour in enumerate([(255, 0, 0), (70, 70, 70)]):
        Image.new("RGB", (4, 4), colour).save(tmp_path / f"video/{frame}.png")


def import_words(tmp_path, *texts):
    for zone, text in enumerate(texts):
        (tmp_path / f"{zone}.svm").write_bytes(text.encode())
    return ["capsule", "import", *(f"{zone % len(texts)}.svm" for zone in range(4)), "-o", "m"]


def test_both_formats_give_their_decision_values(tracta, tmp_path):
    turned = LIBSVM.replace("label 1 -1", "label -1 1")
    from_windows = "\ufeff" + SVMLIGHT.replace("1 # kernel type", "2 #").replace("\n", "\r\n") + "\r\n"
    summary = tracta.json(*import_words(tmp_path, LIBSVM, SVMLIGHT, turned, from_windows))
    assert summary["warnings"] == [] and summary["vectors"]["colon"] == 3
    assert np.allclose(scores_of(tracta, "video", "m").T, [CUBIC, CUBIC, -CUBIC, RBF], rtol=1e-6)
    facts = tracta.json("info", "m")
    assert (facts["bin_order"], facts["scale"]) == ("64V+16S+H", "unit")
    assert facts["colon"] == {"vectors": 3, "kernel": "rbf", "gamma": 7, "rho": 0.25}
    assert tracta.json("info", "3.svm")["classifier"] == facts["colon"]


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (LIBSVM, "0.5 256:0.4", "0,5 256:0,4", "line 13: '0,5' is not a finite number. Write numbers with a"),
        (LIBSVM, "256:0.4", "256:0,4", "line 13: '0,4'"),
        (SVMLIGHT, "256:0.4", "256:0,4", "line 13: '0,4'"),
        (SVMLIGHT, "0.25 #", "0,25 #", "line 11: '0,25'"),
        (LIBSVM, "rho 0.25", "rho nan", "line 8: 'nan'"),
        (LIBSVM, "1:0.2", "0:0.2", "line 12: it has a feature '0'"),
        (LIBSVM, "256:0.4", "257:0.4", "line 13: it has a feature '257'"),
        (SVMLIGHT, "256 #", "512 #", "line 8: it has a feature '512'"),
        (LIBSVM, "1:0.2 256:0.8", "256:0.8 1:0.2", "line 12: feature 1 comes after feature 256"),
        (LIBSVM, "0.5 256", "0.5 0.1 256", "line 13: '0.1' is not index:value"),
        (LIBSVM, "nr_class 2", "nr_class 4", "line 6: it has '4' classes"),
        (LIBSVM, "c_svc", "one_class", "line 1: its type"),
        (LIBSVM, "polynomial", "precomputed", "line 2: its kernel"),
        (SVMLIGHT, "1 # kernel", "4 # kernel", "line 2: its kernel is a custom one"),
        (LIBSVM, "label 1 -1", "label 2 3", "line 9: just one of its labels"),
        (LIBSVM, "gamma 0.5\n", "", "line 10: the header above lacks gamma"),
        (LIBSVM, "nr_sv 2 1", "nr_sv 2 2", "line 11: the counts"),
        (LIBSVM, "total_sv 3", "total_sv 99999999999", "line 7: total_sv"),
        (LIBSVM, "-2 65:1 \n", "", "line 13: the file ends after 2 of its 3"),
        (LIBSVM, "-2 65:1 \n", "-2 65:0", "line 14: the file ends in the middle"),
        (SVMLIGHT, "4 # number", "3 # number", "line 14: there is more after its 2"),
        (LIBSVM, "gamma 0.5", "gamma 1e20", "its numbers are not finite, or so large"),
        (LIBSVM, LIBSVM, "", "line 1: it is not a LIBSVM or SVMlight model"),
    ],
    ids=lambda value: value[:12],
)
def test_an_unsound_classifier_is_refused_by_its_line(tracta, tmp_path, text, old, new, message):
    assert f"1.svm: {message}" in tracta.error(*import_words(tmp_path, LIBSVM, text.replace(old, new)))
    assert not (tmp_path / "m").exists()


def test_vectors_of_the_other_scale_and_a_repeated_file_are_noticed(tracta, tmp_path):
    raw = LIBSVM.replace(":0.", ":")
    assert "Add --scale raw" in tracta.error(*import_words(tmp_path, raw))
    told = tracta(*import_words(tmp_path, raw), "--scale", "unit").stderr
    assert "with the scale raw" in told and "0.svm is given for more than one zone" in told
    assert (
        "with the scale unit" in tracta(*import_words(tmp_path, LIBSVM), "--scale", "raw", "--force").stderr
    )


def model_file(version=1, order=b"64V+16S+H", levels=b"MPEG-7 11 bits to 4", ends=(2, 3, 4), vectors=3):
    """The model above, in the layout that docs/capsule-models.md gives."""
    zone = struct.pack("<2I3d2I3d3I", 1, 3, 0.5, 2, 0.25, vectors, 4, 1.5, 0.5, -2, *ends)
    zone += struct.pack("<4B4d", 0, 255, 255, 64, 0.2, 0.8, 0.4, 1)
    body = b"TRACTA-CAPSULE\r\n" + struct.pack("<I32s32s3I", version, order, levels, 0, 0, 0) + 4 * zone
    return body + struct.pack("<I", zlib.crc32(body))


def test_a_model_has_the_documented_layout(tracta, tmp_path):
    tracta(*import_words(tmp_path, LIBSVM))
    assert (tmp_path / "m").read_bytes() == model_file()


def test_a_model_of_format_1_still_opens(tracta):
    """It has additions to skip."""
    scores = scores_of(tracta, "video", ROOT / "tests/cli/capsule-format-1.model")
    assert np.allclose(scores.T, [CUBIC, CUBIC, -CUBIC, RBF], rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (model_file(order=b"16H+4S+V"), "its bin order is '16H+4S+V'"),
        (model_file(levels=b"linear"), "its normalisation is 'linear'"),
        (model_file(version=2), "it is a model of format 2"),
        (model_file(ends=(2, 9, 4)), "for the oesophagus, its vectors' starts"),
        (model_file(vectors=2**32 - 1), "it claims more vectors"),
        (model_file(vectors=10**6), "it is cut short"),
        (model_file()[:-1], "it is cut short"),
        (model_file() + b"\0", "it is damaged"),
        (model_file().replace(struct.pack("<d", 0.8), struct.pack("<d", 0.6)), "it is damaged"),
        (LIBSVM.encode(), "it is not a Tracta capsule model. Join the four"),
        (b"", "it is not a Tracta capsule model"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_unsound_model_is_refused(tracta, tmp_path, content, message):
    (tmp_path / "bad.model").write_bytes(content)
    assert f"bad.model: {message}" in tracta.error(
        "capsule", "segment", "video", "--model", "bad.model", "-o", "out"
    )
    assert not (tmp_path / "out").exists()


MANIFEST = (
    "video,first_frame,last_frame,zone\nvideo,0,9,1\nvideo,10,1199,2\nb.avi,1200,12344,3\nb.avi,5,5,4\n"
)


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        "\ufeff" + MANIFEST.replace(",", ";").replace("\n", ";;\r\n") + ";;;;;\r\n",
        "sep=,\rLabels, May\r\r" + MANIFEST.replace("\n", "\r").rstrip(),
        MANIFEST.replace(",", " \t\u00a0") + "# b.avi\t6\t7\tto do\n",
        MANIFEST.replace("1199", '"1,199"')
        .replace("1200", "1200.0")
        .replace(",10,", ",1e+01,")
        .replace("12344", "12\u202f344"),
        "Note;ZONE;Last frame;First Frame;Video\n"
        '"two;\n""lines""";Mouth;9;0,0;./video/\n'
        ";stomach;1.199;10;.\\video\n"
        "a note alone\n"
        ';Small Intestine;12344;1200;"b.avi"\n'
        "Note;ZONE;Last frame;First Frame;Video\n"
        ";4,0;5;5;b.avi\n",
    ],
    ids=range(6),
)
def test_a_manifest_is_read_as_spreadsheets_save_it(tracta, tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    facts = tracta.json("info", "labels.csv")
    keys = ["videos", "patients", "oesophagus", "stomach", "small_bowel", "colon"]
    assert [facts[key] for key in keys] == [2, 2, 10, 1190, 11145, 1]
    assert "there is no video 'b.avi'" in facts["warnings"][0]


def test_a_row_that_begins_with_a_hash_is_a_comment_or_a_name(tracta, tmp_path):
    def write(header, *cells):
        rows = (f"{cell},{frame},{frame},4\n" for frame, cell in enumerate(cells))
        (tmp_path / "labels.csv").write_text(f"{header},first_frame,last_frame,zone\n{''.join(rows)}")
        return "info", "labels.csv"

    assert tracta.json(*write("video", "video", "#video"))["colon"] == 1
    assert tracta.json(*write("patient,video", "ann,a", "#dan,b", "# 12,c"))["colon"] == 1
    facts = tracta.json(*write("Subject ID,video", "#12,a", "#12,b"))
    assert (facts["colon"], facts["patients"]) == (2, 1)
    assert "line 3: the # of '#12'" in tracta.error(*write("patient,video", "ann,a", "#12,b"))


@pytest.mark.parametrize(
    ("first", "last", "frames"),
    [
        ("1,199", "20,000", 18_802),
        ("1.199", "20.000", 18_802),
        ("0.000", "20.000", 21),
        ("0,0", "20,000", 21),
    ],
)
def test_other_frames_show_what_a_mark_means(tracta, tmp_path, first, last, frames):
    (tmp_path / "labels.csv").write_text(f"video;first_frame;last_frame;zone\nvideo;{first};{last};4\n")
    assert tracta.json("info", "labels.csv")["colon"] == frames


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "video,0,1,1\n\n./video,1,1,2",
            "line 4: its frames 1 to 1 of 'video' overlap the frames 0 to 1 on line 2",
        ),
        ("video,0,0,1\nvideo,1,1,duodenum", "line 3: 'duodenum' is no zone"),
        ("video,0,0,1\n#lost.avi,1,1,2", "line 3: the # of '#lost.avi' may start a comment"),
        ("video,0,0,0", "line 2: '0' is no zone"),
        ("video,1,0,1", "line 2: its last frame 0 is before"),
        ("video,-1,0,1", "line 2: its first_frame '-1'"),
        ("video,0,0.5,1", "line 2: its last_frame '0.5'"),
        ("video,0,1.000,1", "line 2: its last_frame '1.000' may be 1 or 1000"),
        ("video,0,1,200,3,p", "line 2: it has 6 cells"),
        ("video,0,0,1\n,1,1,2", "line 3: it has no video"),
        ('video,0,0,1\n"video,1,1,2', "line 3: a quote is never closed"),
        ("video,0,0,1,p\nvideo,1,1,2,q", "line 3: it gives 'video' the patient 'q'"),
        ("video,0,0,1\nvideo,1,2,2", "line 3: its last frame is 2, but 'video' ends at frame 1"),
        ("video,0,0,1\nlost.avi,1,2,2", "line 3: there is no video 'lost.avi'"),
        ("video,0,1,3", "the frames to train on are of fewer than two zones"),
        ("", "line 1: no row follows the header"),
    ],
)
def test_an_unsound_manifest_is_refused_by_its_line(tracta, tmp_path, rows, message):
    (tmp_path / "labels.csv").write_text(f"video,first_frame,last_frame,zone,patient\n{rows}\n")
    assert f"labels.csv: {message}" in tracta.error("capsule", "train", "labels.csv", "-o", "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Title\nvideo,first_frame,end,zone\n", "line 2: its header has no column last_frame"),
        (b"video,first_frame,last_frame,zone,Zone\n", "line 1: two columns are named 'zone'"),
        (MANIFEST.encode("utf-16"), "it is not plain UTF-8 text"),
    ],
    ids=range(3),
)
def test_a_manifest_needs_its_header(tracta, tmp_path, content, message):
    (tmp_path / "labels.csv").write_bytes(content)
    assert message in tracta.error("capsule", "train", "labels.csv", "-o", "m")
