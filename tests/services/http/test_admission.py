import httpx
import pytest
from fastapi import FastAPI

from biteai.services.config import Config
from tests.support.api import Api, assert_problem, bearer
from tests.support.in_process import AppTransport


@pytest.fixture(params=["plain", "root path", "mounted"])
def reach(request):
    """Each way in which a request can get to the app."""

    def client(api):
        if request.param == "plain":
            return api
        if request.param == "root path":
            return Api(f"{api.url}/biteai", transport=AppTransport(api.app, api.portal, root_path="/biteai"))
        host = FastAPI()
        host.mount("/biteai", api.app)
        return Api(f"{api.url}/biteai", transport=AppTransport(host, api.portal))

    return client


def test_api_keys_guard_predictions_alone(start_api, reach, bite):
    api = reach(start_api(api_keys="first, second"))
    for headers in ({}, bearer("wrong"), {"Authorization": "Basic first"}):
        assert_problem(api.predict(bite, headers), 401, "unauthorized", "API key")
    assert api.predict(bite, bearer("first")).is_success
    result = api.predict(bite, bearer("second")).json()
    assert api.post("/v1/advice", json={}).is_success
    assert api.withdraw(result["id"], result["delete_token"]).status_code == 204


def test_each_resource_has_a_rate_limit_of_its_own(start_api, reach):
    api = reach(start_api(rate_limit="2/hour"))
    for method, path, status in [
        ("POST", "/v1/predictions", 422),
        ("POST", "/v1/advice", 200),
        ("GET", "/v1/settings", 200),
        ("GET", "/v1/models/0/none", 404),
        ("GET", "/v1/admin/stats", 401),
    ]:
        *allowed, refused = [api.request(method, path, json={}) for _ in range(3)]
        assert [reply.status_code for reply in allowed] == [status] * 2
        assert_problem(refused, 429, "rate_limited")
        assert int(refused.headers["Retry-After"]) > 3000
    assert api.withdraw("0" * 32, "token").status_code == 429
    assert all(api.get("/healthz").is_success for _ in range(3))


def test_each_api_key_has_an_allowance_of_its_own(start_api):
    api = start_api(rate_limit="1/hour", api_keys="first, second")
    keys = ["first", "second", "first", "wrong", "also wrong"]
    assert [api.get("/v1/settings", headers=bearer(key)).status_code for key in keys] == [200, 200, 429, 200, 429]


def test_a_request_is_refused_before_its_body_is_read(start_api):
    api, read = start_api(rate_limit="1/hour", api_keys="key"), []

    async def post(path, content_type):
        async def body():
            read.append(path)
            yield b"{}"

        async with httpx.AsyncClient(transport=httpx.ASGITransport(api.app), base_url=api.url) as client:
            return (await client.post(path, content=body(), headers={"Content-Type": content_type})).status_code

    assert [api.portal.call(post, "/v1/predictions", "multipart/form-data; boundary=x") for _ in range(2)] == [401, 429]
    assert [api.portal.call(post, "/v1/advice", "application/json") for _ in range(2)] == [200, 429]
    assert read == ["/v1/advice"]


def test_the_rate_limit_is_on_by_default_beyond_loopback():
    assert Config().allowance is None
    assert Config(host="0.0.0.0").allowance.amount == 600
    assert Config(host="0.0.0.0", rate_limit="OFF").allowance is None


def test_cors_is_off_unless_an_origin_is_named(api, start_api):
    def headers(app, origin):
        return app.get("/v1/settings", headers={"Origin": origin}).headers

    shared = start_api(cors_origins="https://App.example/")
    assert "Access-Control-Allow-Origin" not in headers(api, "https://app.example")
    assert "Access-Control-Allow-Origin" not in headers(shared, "https://other.example")
    assert headers(shared, "https://app.example")["Access-Control-Allow-Origin"] == "https://app.example"
    assert "X-Store-Id" in headers(shared, "https://app.example")["Access-Control-Expose-Headers"]
