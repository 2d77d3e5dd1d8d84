"""Looks inside a store."""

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


def reviewer(store, name="reviewer"):
    return bearer(reviewers.create(store.database, name))


def review(service, headers, submission_id, decision="approve", label="fleas"):
    url = f"/v1/admin/submissions/{submission_id}/review"
    return service.put(url, json={"decision": decision, "label": label}, headers=headers)
