import hashlib
import re

from tests.support.api import assert_problem


def test_settings_revalidate_and_list_files_that_download(api):
    response = api.get("/v1/settings")
    assert api.get("/v1/settings", headers={"If-None-Match": response.headers["ETag"]}).status_code == 304
    files = [file for model in response.json()["models"] for file in model["files"]]
    assert {"teacher.onnx", "gate.onnx"} <= {file["name"] for file in files}
    for file in files:
        assert hashlib.sha256(api.get(file["url"]).content).hexdigest() == file["sha256"]
    assert_problem(api.get(files[0]["url"].replace("teacher.onnx", "manifest.json")), 404, "not_found")


def test_unknown_routes_are_problems_too(api):
    assert_problem(api.get("/v1/nothing"), 404, "not_found")
    assert_problem(api.get("/v1/predictions"), 405, "method_not_allowed")


def test_the_docs_work_offline_and_every_schema_resolves(api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert links and all(":" not in link and api.get(link).is_success for link in links)
    document = api.get("/openapi.json")
    assert set(re.findall(r'"\$ref":"[^"]*/([^"/]+)"', document.text)) <= set(document.json()["components"]["schemas"])
