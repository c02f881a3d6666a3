"""`tracta.atlas`."""

import pytest
from atlas_server import serving_files
from tracta import Error
from tracta.atlas import install


def test_install_gives_the_commands_atlas_and_shows_its_terms(data, atlas, data_home, capsys, monkeypatch):
    upstream = data.parent / "atlas/upstream"
    folder = install(source=upstream)
    assert folder == data_home / "tracta/atlas"
    shown = capsys.readouterr().err
    assert "CC BY-SA 4.0" in shown and (folder / "terms.txt").read_text().startswith(shown)
    for name in ("template.nii.gz", "labels.tsv", "bundles/ArcuateFasciculusL.tck"):
        assert (folder / name).read_bytes() == (atlas / name).read_bytes()

    with pytest.raises(Error, match="already exists"):
        install(folder, source=upstream)
    monkeypatch.setenv("no_proxy", "*")
    with serving_files(upstream) as server, pytest.raises(Error, match="SHA-256"):
        install(folder, source=f"{server.address}/changed", force=True)
