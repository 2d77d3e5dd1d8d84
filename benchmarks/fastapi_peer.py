"""The strongest simple peer: bare FastAPI, ONNX Runtime and reduced-size decoding. Its own file, to load no torch."""

import io

import numpy as np
from fastapi import FastAPI, UploadFile
from PIL import Image

from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.runtimes import load_onnx
from biteai.shared.inference.verdict import softmax


def fastapi_app() -> FastAPI:
    app, bundle = FastAPI(), Bundle.open()
    entry = bundle.classifiers[0]
    network, size = load_onnx(bundle.verified_path(entry.onnx)), entry.preprocessing.size

    @app.post("/v1/predictions")
    async def predict(file: UploadFile) -> dict[str, float]:
        photo = Image.open(io.BytesIO(await file.read()))
        photo.draft("RGB", size)
        logits, *_ = network(np.asarray(photo.convert("RGB").resize(size, Image.Resampling.BILINEAR))[None])
        return dict(zip(entry.classes, softmax(logits[0]).tolist(), strict=True))

    return app
