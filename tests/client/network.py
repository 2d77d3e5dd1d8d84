"""What lies between a client and the app in this process: it records requests, and fails when told to."""

import httpx


class Network(httpx.BaseTransport):
    def __init__(self, api):
        self.api, self.url = api, api.url
        self.requests = []
        self.intercept = None

    @property
    def uploads(self):
        return [request for request in self.requests if is_upload(request)]

    def handle_request(self, request):
        request.read()
        self.requests.append(request)
        return (self.intercept and self.intercept(request)) or self.deliver(request)

    def deliver(self, request):
        response = self.api.transport.handle_request(request)
        response.read()
        return response

    def on_upload(self, handle):
        self.intercept = lambda request: handle(request) if is_upload(request) else None

    def sees(self, pattern, confident=True, shortlist=("fleas", "mosquitos")):
        """Replies as though the model had seen this, whatever it makes of a drawn picture."""
        seen = {"id": pattern, "name": f"Looks like {pattern}", "confident": confident}
        seen["probabilities"] = {pattern: 0.97 if confident else 0.5}
        reading = {"status": "uncertain", "label": None, "pattern": seen, "shortlist": list(shortlist)}
        self.on_upload(lambda request: httpx.Response(200, json=self.deliver(request).json() | reading))


def is_upload(request):
    return request.method == "POST" and request.url.path.endswith("/predictions")


def refuse_connection(request):
    raise httpx.ConnectError("Connection refused")


def problem(status, code, retry_after=None):
    body = {"title": code, "status": status, "code": code, "detail": f"It is {code}."}
    return httpx.Response(status, json=body, headers={"Retry-After": str(retry_after)} if retry_after else {})
