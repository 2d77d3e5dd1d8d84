"""Adds to the generated OpenAPI document what routes cannot declare: the form, the error schema and examples."""

from functools import cache
from typing import Any

from fastapi import FastAPI

from biteai.services.http.uploads import form_schema
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.inference.verdict import Verdict, summarize
from biteai.shared.schemas.predictions import ModelUsed, Prediction
from biteai.shared.schemas.problems import Problem


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    @cache
    def document() -> dict[str, Any]:
        spec = generate()
        schemas = spec["components"]["schemas"]
        schemas["PredictionForm"] = form_schema()
        schemas["Problem"] = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        del schemas["Problem"]["$defs"]
        problem = Problem(title="Unprocessable Entity", status=422, code="empty_photo", detail="The file is empty.")
        schemas["Problem"]["examples"] = [problem.model_dump()]
        schemas["Prediction"]["examples"] = [_example_prediction().model_dump()]
        return spec

    app.openapi = document  # type: ignore[method-assign]


def _example_prediction() -> Prediction:
    verdict = Verdict(None, ["fleas", "bed_bugs"], {"fleas": 0.55, "bed_bugs": 0.38, "chiggers": 0.07})
    return Prediction(
        id="5f0c1e9a7b3d4c28a6e1f2b4d8c07a93",
        status="uncertain",
        summary=summarize(verdict),
        caveat=load_guidance().skin_tone_note,
        shortlist=verdict.shortlist,
        probabilities=verdict.probabilities,
        model=ModelUsed(name="teacher", version="3b1f09c2d4e7", runtime="onnx"),
        advice=advise({"pets": True}, "US", verdict.shortlist),
    )
