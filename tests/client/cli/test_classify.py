import csv
import json
import subprocess
import sys

import httpx
import pytest

from biteai.client.cli.batch import THREADS
from biteai.shared.inference.pipeline import BATCH
from tests.client.network import refuse_connection
from tests.support.pictures import not_skin, saved, skin
from tests.support.processes import succeed


@pytest.fixture
def folder(tmp_path, bite, monkeypatch):
    files = {"=a.JPG": bite, "b.jpg": bite[:3000], "c.png": saved(not_skin(), "PNG"), "d/no-extension": bite}
    files |= {"e.txt": saved(skin(), "WEBP"), "notes.txt": b"notes", ".hidden/f.jpg": bite, "._a.jpg": b"mac"}
    for name, content in (files | {"~x.jpg": bite}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)


def test_the_installed_command_shows_bars_and_advice(photo):
    shown = succeed("biteai", "classify", photo, "--region", "gb")
    for words in ("█", "%", "First aid", "Call 999", "not a diagnosis", "brown and black skin"):
        assert words in shown


def test_help_loads_nothing_heavy():
    check = "import sys, biteai.client.cli; print({'httpx', 'numpy', 'PIL', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


@pytest.mark.parametrize("served", [False, True])
def test_a_folder_goes_by_content_and_on_past_a_bad_file(biteai, folder, network, served):
    result = biteai("classify", ".", "--json", *(["--server", network.url] if served else []), status=1)
    lines = {line["path"]: line for line in map(json.loads, result.stdout.splitlines())}
    assert list(lines) == ["=a.JPG", "b.jpg", "c.png", "e.txt", "~x.jpg", "d/no-extension"]
    assert "damaged" in lines["b.jpg"]["error"]
    assert lines["c.png"]["status"] == "not_skin"
    assert all(lines[name]["shortlist"] for name in ("=a.JPG", "e.txt", "~x.jpg", "d/no-extension"))
    assert "Summary of 6 photos" in result.stderr


def test_a_long_folder_gives_each_photo_its_own_result(biteai, tmp_path, bite):
    kinds = [bite, bite[:3000], saved(not_skin()), saved(skin(1, bites=1)), b""]
    (folder := tmp_path / "long").mkdir()
    for number in range(2 * THREADS * BATCH + 1):
        (folder / f"{number:03}.jpg").write_bytes(kinds[number % len(kinds)])

    def results(*paths):
        lines = map(json.loads, biteai("classify", *paths, "--json", status=1).stdout.splitlines())
        return [
            (line.get("error"), line.get("status"), pytest.approx(line.get("probabilities") or {}, abs=1e-4))
            for line in lines
        ]

    alone, batched = results(*sorted(folder.iterdir())[: len(kinds)]), results(folder)
    assert len(batched) == 2 * THREADS * BATCH + 1
    for number, (error, status, probabilities) in enumerate(batched):
        assert (error, status, probabilities.expected) == alone[number % len(kinds)]


def test_a_folder_ends_with_a_summary(biteai, folder, network):
    network.sees("spots")
    summary = biteai("classify", ".", "--server", network.url, status=1).stdout.partition("Summary of 6 photos")[2]
    for count in ("Looks like spots: 4", "Not sure: 4", "Errors: 1", "Not skin: 1"):
        assert count in summary


def test_csv_keeps_a_file_name_as_text(biteai, folder):
    [row] = csv.DictReader(biteai("classify", "=a.JPG", "--csv").stdout.splitlines())
    assert (row["path"], row["model"], row["error"]) == ("'=a.JPG", "teacher", "")


def test_the_pattern_is_shown_and_its_columns_come_last(biteai, photo, network):
    network.sees("bump", confident=False)
    assert "Looks like bump (not sure)" in biteai("classify", photo, "--server", network.url).stdout
    header, row = biteai("classify", photo, "--server", network.url, "--csv").stdout.splitlines()
    assert header.startswith("path,status,label,shortlist,probability,urgency,model,id,stored,error,")
    assert header.endswith(",pattern,pattern_confident") and row.endswith(",bump,False")


def test_a_bundle_of_ones_own(biteai, photo, own_bundle, network):
    assert json.loads(biteai("classify", photo, "--models", own_bundle, "--json").stdout)["model"]["name"] == "mine"
    assert "not a model bundle" in biteai("classify", photo, "--models", photo.parent, status=1).stderr
    assert "not both" in biteai("classify", photo, "--models", own_bundle, "--server", network.url, status=2).stderr


@pytest.mark.parametrize(
    ("more", "status"),
    [
        ([], 1),
        (["--json"], 1),
        (["--json", "--csv"], 2),
        (["--answer", "feever=no"], 1),
        (["--answer", "fever"], 1),
        (["--answer", "faint=unsure"], 1),
        (["--min-confidence", "nan"], 1),
    ],
)
def test_an_emergency_is_shown_whatever_else_fails(biteai, photo, network, more, status):
    network.intercept = refuse_connection
    emergency = ["--answer", "faint=YES", "--region", "US"]
    result = biteai("classify", photo, "--server", network.url, *emergency, *more, status=status)
    assert result.stderr.index("Call 911 now") < result.stderr.index("Error")


@pytest.mark.parametrize("values", [("no", "yes"), ("yes", "no")])
def test_conflicting_answers_are_an_error_that_carries_the_emergency(biteai, photo, values):
    command = ["classify", photo, "--region", "US", *(f"--answer=faint={value}" for value in values)]
    text, as_json, as_csv = (biteai(*command, *output, status=1) for output in ([], ["--json"], ["--csv"]))
    for result in (text, as_json, as_csv):
        assert "Call 911 now" in result.stderr and "two different answers" in result.stderr
    assert "Call 911 now" in text.stdout
    line, [row] = json.loads(as_json.stdout), csv.DictReader(as_csv.stdout.splitlines())
    assert (line["code"], line["advice"]["urgency"]) == ("invalid_field", "emergency")
    assert row["urgency"] == "emergency" and "two different answers" in row["error"]


def test_one_answer_in_two_spellings_is_no_conflict(biteai, photo):
    biteai("classify", photo, "--answer", "fever=no", "--answer", "Fever=N")


def test_a_proxy_that_refuses_one_photo_does_not_stop_the_rest(biteai, photo, network):
    refusals = iter([httpx.Response(413)])
    network.on_upload(lambda _: next(refusals, None))
    result = biteai("classify", *[photo] * 12, "--server", network.url, "--json", status=1)
    assert sum("error" in json.loads(line) for line in result.stdout.splitlines()) == 1


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_dead_server_is_not_retried_for_every_photo(biteai, photo, network, from_the_start):
    network.on_upload(refuse_connection)
    if from_the_start:
        network.intercept = refuse_connection
    result = biteai("classify", *[photo] * 40, "--server", network.url, "--json", "--answer", "fever=yes", status=1)
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert [(line["code"], line["advice"]["urgency"]) for line in lines] == [("unavailable", "doctor_today")] * 40
    assert len(network.requests) <= 1 + 4 * THREADS
