import hashlib

import pytest

from tests.corpora.server import serve
from vat_nmt_plugin.corpora import checksums
from vat_nmt_plugin.corpora.download import download
from vat_nmt_plugin.errors import UserError

FILES = {"c.tgz": bytes(range(256)) * 40, "page.tgz": b"<!doctype html><title>Moved</title>"}


def test_a_cut_download_resumes_also_in_a_later_command(tmp_path):
    with serve(FILES, cut_after=[100] * 6) as (url, requests):
        with pytest.raises(UserError, match="run the command again"):
            download(f"{url}/c.tgz", tmp_path / "c.tgz")
        assert not (tmp_path / "c.tgz").exists()
        for _ in range(2):
            assert download(f"{url}/c.tgz", tmp_path / "c.tgz").read_bytes() == FILES["c.tgz"]
    assert [start for _, start in requests] == list(range(0, 700, 100))


def test_a_server_without_ranges_starts_afresh(tmp_path):
    with serve(FILES, cut_after=[100], ranges=False) as (url, _):
        assert download(f"{url}/c.tgz", tmp_path / "c.tgz").read_bytes() == FILES["c.tgz"]


@pytest.mark.parametrize("name, cause", [("gone.tgz", "404"), ("page.tgz", "a web page")])
def test_no_error_page_is_kept(tmp_path, name, cause):
    with serve(FILES) as (url, _), pytest.raises(UserError, match=f"{cause}.* put it at .*{name}"):
        download(f"{url}/{name}", tmp_path / name)
    assert not list(tmp_path.glob("*.tgz*"))


def test_a_download_is_checked_against_its_published_checksum(tmp_path, monkeypatch):
    monkeypatch.setitem(checksums._PUBLISHED, "a.tgz", hashlib.sha256(b"right").hexdigest())
    (part := tmp_path / "a.tgz.part").write_bytes(b"right")
    checksums.check_download(part, tmp_path / "a.tgz")
    part.write_bytes(b"wrong")
    with pytest.raises(UserError, match=r"never been tried .* rename it to a\.tgz"):
        checksums.check_download(part, tmp_path / "a.tgz")
    assert [file.name for file in tmp_path.iterdir()] == ["a.tgz.unverified"]
