"""The usual ways to serve a torch model, each written as its own docs show. Both run the shipped teacher."""

import io
import sys

import litserve
import numpy as np
import torch
from flask import Flask, request
from PIL import Image
from torch.jit.mobile import _load_for_lite_interpreter

from biteai.shared.inference.bundle import Bundle


class Teacher:
    def __init__(self, draft: bool = False) -> None:
        self.draft = draft
        # With torch's default, two workers fight over the cores and serve a twentieth as many.
        torch.set_num_threads(1)
        bundle = Bundle.open()
        self.entry = bundle.classifiers[0]
        self.module = _load_for_lite_interpreter(str(bundle.folder / "teacher.ptl"))

    def classify(self, data: bytes) -> dict[str, float]:
        photo, size = Image.open(io.BytesIO(data)), self.entry.preprocessing.size
        if self.draft:
            photo.draft("RGB", size)
        pixels = np.array(photo.convert("RGB").resize(size, Image.Resampling.BILINEAR))
        with torch.inference_mode():
            logits, *_ = self.module(torch.from_numpy(pixels)[None])
        return dict(zip(self.entry.classes, logits[0].softmax(0).tolist(), strict=True))


def flask_app(draft: bool = False) -> Flask:
    app, teacher = Flask(__name__), Teacher(draft)
    app.add_url_rule(
        "/v1/predictions", "predict", lambda: teacher.classify(request.files["file"].read()), methods=["POST"]
    )
    return app


class TeacherApi(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.teacher = Teacher()

    def decode_request(self, request) -> bytes:
        return request["file"].file.read()

    def predict(self, data: bytes) -> dict[str, float]:
        return self.teacher.classify(data)


if __name__ == "__main__":
    server = litserve.LitServer(TeacherApi(api_path="/v1/predictions"), accelerator="cpu", workers_per_device=2)
    server.run(host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", generate_client_file=False)
