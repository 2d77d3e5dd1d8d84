from concurrent.futures import ThreadPoolExecutor

from filelock import FileLock
from PIL import Image

from tests.support.api import assert_problem
from tests.support.pictures import saved
from tests.support.processes import eventually

# 27 megapixels, yet quick to make and to decode.
LARGE = saved(Image.new("L", (6000, 4500)))


def test_large_photos_wait_their_turn_and_hold_up_nobody(start_api, tmp_path, bite, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    api = start_api(tmp_path)
    # More of them than the app has threads, while another worker has the turn.
    with ThreadPoolExecutor(4) as pool, FileLock(tmp_path / "large-decode.lock"):
        large = [pool.submit(api.predict, LARGE) for _ in range(4)]
        eventually(lambda: api.metric("biteai_queue_depth") == 4)
        assert api.get("/healthz").is_success and api.predict(bite).json()["shortlist"]
        assert not any(upload.done() for upload in large)
    assert [upload.result().status_code for upload in large] == [200] * 4


def test_a_data_folder_that_cannot_be_written_is_not_blamed_on_the_photo(start_api, tmp_path, caplog):
    api = start_api(tmp_path)
    # Permissions would not stop root.
    (tmp_path / "large-decode.lock").mkdir()
    refused = api.predict(LARGE, answers='{"faint": true}')
    assert_problem(refused, 503, "unavailable")
    assert refused.json()["advice"]["urgency"] == "emergency"
    assert "large-decode.lock" in caplog.text


def test_a_large_photo_that_gets_no_turn_is_told_what_to_do(start_api, tmp_path, monkeypatch):
    monkeypatch.setattr("biteai.services.inference.predictor.LONGEST_WAIT", 1)
    api = start_api(tmp_path)
    with FileLock(tmp_path / "large-decode.lock"):
        refused = api.predict(LARGE, answers='{"faint": true}')
    assert_problem(refused, 503, "busy", "smaller copy")
    assert refused.json()["advice"]["urgency"] == "emergency"
