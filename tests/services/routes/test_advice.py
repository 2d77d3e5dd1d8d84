from tests.support.api import assert_problem


def test_advice_needs_no_photo(api):
    advice = api.post("/v1/advice", json={"answers": {"fever": True}, "region": "US", "labels": ["midges"]}).json()
    assert (advice["urgency"], advice["candidates"][0]["name"]) == ("doctor_today", "Midges")
    assert_problem(api.post("/v1/advice", json={"answers": {"fevr": True}}), 422, "invalid_field", "fevr")
    assert_problem(api.post("/v1/advice", json={"fever": True}), 422, "invalid_field", "fever")
    assert_problem(api.post("/v1/advice", content=bytes(2**17)), 413, "too_large")
