import csv
import json

import pytest

from tests.support.pictures import not_skin, saved, skin
from tests.support.processes import free_port, run, serving, succeed


@pytest.fixture
def photo(tmp_path, bite):
    (tmp_path / "arm.jpg").write_bytes(bite)
    return tmp_path / "arm.jpg"


@pytest.fixture
def folder(tmp_path, bite):
    files = {"=a.JPG": bite, "b.jpg": bite[:3000], "c.png": saved(not_skin(), "PNG"), "d/no-extension": bite}
    files |= {"e.txt": saved(skin(), "HEIF"), "notes.txt": b"notes", ".hidden/f.jpg": bite, "._a.jpg": b"mac"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_one_photo_shows_bars_and_advice(photo):
    shown = succeed("biteai", "classify", photo, "--region", "gb")
    for words in ("█", "%", "First aid", "Call 999", "not a diagnosis", "brown and black skin"):
        assert words in shown


@pytest.mark.parametrize("served", [False, True])
def test_a_folder_goes_by_content_and_on_past_a_bad_file(folder, service, served):
    result = run("biteai", "classify", ".", "--json", *(["--server", service.url] if served else []), cwd=folder)
    lines = {line["path"]: line for line in map(json.loads, result.stdout.splitlines())}
    assert result.returncode == 1
    assert list(lines) == ["=a.JPG", "b.jpg", "c.png", "e.txt", "d/no-extension"]
    assert "damaged" in lines["b.jpg"]["error"]
    assert lines["c.png"]["status"] == "not_skin"
    assert all(lines[name]["shortlist"] for name in ("=a.JPG", "e.txt", "d/no-extension"))


def test_csv_keeps_a_file_name_as_text(folder):
    [row] = csv.DictReader(succeed("biteai", "classify", "=a.JPG", "--csv", cwd=folder).splitlines())
    assert (row["path"], row["model"], row["error"]) == ("'=a.JPG", "teacher", "")


@pytest.mark.parametrize(
    "more", [[], ["--json"], ["--answer", "feever=no"], ["--answer", "fever"], ["--min-confidence", "nan"]]
)
def test_an_emergency_is_shown_whatever_else_fails(photo, more):
    dead = f"http://127.0.0.1:{free_port()}"
    result = run("biteai", "classify", photo, "--server", dead, "--answer", "faint=YES", "--region", "US", *more)
    assert result.returncode == 1
    assert result.stderr.index("Call 911 now") < result.stderr.index("Error:")


def test_asking_repeats_an_unclear_answer_and_stops_at_an_emergency(photo):
    result = run("biteai", "classify", photo, "--ask", "--json", stdin="n\nperhaps\ny\n")
    assert json.loads(result.stdout)["advice"]["set_by"] == ["face_or_throat_swelling"]
    assert "Feeling faint, dizzy" not in result.stderr


def test_withdraw_keeps_its_tokens_until_the_server_confirms(photo, tmp_path):
    port = free_port()
    with serving(tmp_path / "data", port=port) as server:
        assert "biteai withdraw" in succeed("biteai", "classify", photo, "--server", server.url, "--contribute")
    assert run("biteai", "withdraw", "--all").returncode == 1
    with serving(tmp_path / "data", port=port):
        assert "Erased" in succeed("biteai", "withdraw", "--all")
    assert succeed("biteai", "withdraw") == ""
    assert not list((tmp_path / "data/photos").iterdir())


def test_a_server_that_keeps_everything_says_so(photo, tmp_path):
    with serving(tmp_path / "data", env={"BITEAI_KEEP_UPLOADS": "all"}) as server:
        result = run("biteai", "classify", photo, "--server", server.url)
    assert "keeps every photo" in result.stderr
    assert "biteai withdraw" in result.stdout
