"""Looks inside a store."""

from PIL import ImageOps
from sqlalchemy import select

from biteai.services.store.review import reviewers
from biteai.services.store.tables import predictions
from tests.support.api import bearer
from tests.support.pictures import saved, skin


def rows(store):
    with store.database.read() as connection:
        return connection.execute(select(predictions).order_by(predictions.c.number)).mappings().all()


def photo_keys(store):
    return {item["path"] for page in store.photos._objects.list() for item in page}


def donate(api, seed=0, **fields):
    result = api.predict(saved(skin(seed)), contribute=True, **fields).json()
    assert result["stored"]
    return result


def donate_copy(api, seed=0, **fields):
    """The picture that `donate` sends, mirrored, shrunk and recompressed."""
    return api.predict(
        saved(ImageOps.mirror(skin(seed)).resize((320, 240)), quality=70), contribute=True, **fields
    ).json()


def reviewer(store, name="reviewer"):
    return bearer(reviewers.create(store.database, name))


def review(service, headers, submission_id, decision="approve", label="fleas", **findings):
    url = f"/v1/admin/submissions/{submission_id}/review"
    return service.put(url, json={"decision": decision, "label": label, **findings}, headers=headers)
