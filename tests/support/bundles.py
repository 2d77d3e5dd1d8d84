"""A second bundle, without training one."""

import shutil

from biteai.shared.inference.bundle import MANIFEST, SHIPPED_BUNDLE, Bundle
from biteai.shared.schemas.models import ModelFile

# An ONNX model's `doc_string`, which protobuf reads wherever it stands in the file.
_DOC_STRING = b"\x32\x06second"


def second_bundle(folder):
    """The shipped models, each with another checksum and version."""
    bundle = Bundle.open(shutil.copytree(SHIPPED_BUNDLE, folder))
    for entry in bundle.manifest.models:
        path = folder / entry.onnx.name
        path.write_bytes(path.read_bytes() + _DOC_STRING)
        entry.files = [ModelFile.of(folder / file.name) for file in entry.files]
        entry.version = entry.onnx.sha256[:12]
    (folder / MANIFEST).write_text(bundle.manifest.model_dump_json())
    return bundle
