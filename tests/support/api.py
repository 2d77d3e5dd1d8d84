"""The calls that tests make to the service, whether it runs in this process or in its own."""

import httpx
from prometheus_client.parser import text_string_to_metric_families


class Api(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=60, **options)
        self.url = url

    def predict(self, photo, headers=None, **fields):
        return self.post("/v1/predictions", files={"file": ("photo.jpg", photo)}, data=fields, headers=headers)

    def donation_status(self, prediction_id, token):
        return self.get(f"/v1/predictions/{prediction_id}", headers=bearer(token))

    def withdraw(self, prediction_id, token):
        return self.delete(f"/v1/predictions/{prediction_id}", headers=bearer(token))

    def metric(self, name, **labels):
        samples = (
            sample for family in text_string_to_metric_families(self.get("/metrics").text) for sample in family.samples
        )
        return sum(
            sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
        )


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def assert_problem(response, status, code, words=""):
    assert response.status_code == status
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["code"] == code
    assert words in response.json()["detail"]
