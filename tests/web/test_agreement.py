"""The browser and the Python package make the same of a photo."""

import io

import pytest
from PIL import Image, ImageFilter, ImageOps

from biteai.client import Client
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.screening import gate_thumbnail, screen, skin_probability
from biteai.shared.photos.borders import trim_borders
from biteai.shared.photos.decoding import read_photo
from tests.support.pictures import saved
from tests.web.proxy import UPLOAD, unreachable

TAKE_GATE_SCORES = """() => {
    const scores = performance.getEntriesByName("gate").map((entry) => entry.detail.skin);
    performance.clearMeasures();
    return scores;
}"""
PHOTOS = 60


def spread(photos, count):
    return [path for path, _ in photos[:: len(photos) // count][:count]]


@pytest.fixture
def examine(visit, proxy):
    """Gives a file's outcome on the device, the gate's scores, and the photo as the app saved it."""
    proxy.rules[UPLOAD] = unreachable
    app = visit(models=True)
    app.until(lambda: [path for path in proxy.sizes if "student" in path])

    def examine_one(file):
        app.send(file)
        found = app.outcome(), app.page.evaluate(TAKE_GATE_SCORES), Image.open(io.BytesIO(app.photos()[0]))
        app.page.evaluate("location.hash = location.hash.split('/', 3).join('/')")
        app.press("Delete")
        app.until(lambda: not app.photos())
        app.press("New check")
        return found

    return examine_one


def test_the_gate_scores_real_photos_as_in_python(examine, real_photos):
    gate = Pipeline(Bundle.open()).gate
    # No larger than an upload, so that both start from the same pixels.
    photos = [read_photo(path) for path in spread(real_photos("test") + real_photos("test_extra"), 12)]
    small = photos[0].resize((300, 225))
    photos += [
        ImageOps.expand(small, (0, 120), "black"),
        ImageOps.expand(small, (90, 20), "white"),
        small.convert("L"),
        small.filter(ImageFilter.GaussianBlur(30)),
        photos[1].resize((509, 341)),
        photos[2].resize((97, 511)),
    ]
    gaps = []
    for photo in photos:
        outcome, scores, as_saved = examine(saved(photo, "PNG"))
        trimmed = trim_borders(as_saved.convert("RGB"))
        assert outcome.get("refusal") == screen(trimmed, gate)
        thumbnail = gate_thumbnail(trimmed, gate.spec.preprocessing.size)
        gaps += [abs(score - skin_probability(thumbnail, gate)) for score in scores]
    print(f"the gate's scores differ by at most {max(gaps):.1e}, over {len(gaps)} photos")
    assert len(gaps) >= len(photos) - 2
    assert max(gaps) < 1e-4


def test_the_student_reads_real_files_as_in_python(examine, real_photos):
    client, same = Client(), []
    for path in spread(real_photos("test"), PHOTOS):
        expected, reading = client.classify(path, model="student"), examine(path.read_bytes())[0].get("reading")
        if reading and expected.shortlist:
            patterns = [reading["pattern"] and reading["pattern"]["id"], expected.pattern and expected.pattern.id]
            same.append(reading["shortlist"][0] == expected.shortlist[0] and patterns[0] == patterns[1])
        else:
            same.append(bool(reading) == bool(expected.shortlist))
    print(f"the same top class and pattern for {sum(same)} of {len(same)}")
    assert sum(same) >= 0.9 * len(same)
