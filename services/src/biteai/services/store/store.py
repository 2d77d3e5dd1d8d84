"""The store is a database and a photo store.

A photo is written before the row that owns it and erased after, so no row ever points at a missing photo.
While no row owns it, it is listed in `loose_photos`, so a crash cannot leave one behind for good either.
"""

import time

from biteai.services.config import Config
from biteai.services.store.database import Database
from biteai.services.store.photo_store import PhotoStore
from biteai.services.store.room import Room
from biteai.shared.errors import SetupError, UnavailableError


class Store:
    def __init__(self, config: Config, create: bool = True) -> None:
        """Without `create`, a store that is not there is an error, and nothing is made."""
        self.config = config
        self.database = Database(config, create)
        self.photos = PhotoStore(config, create)
        self.room = Room(config, self.database, self.photos)

    def check(self, patience: float) -> None:
        """Waits for several real writes in a row: SeaweedFS says that it is healthy well before it can take them."""
        deadline = time.monotonic() + patience
        while True:
            try:
                self.database.migrate()
                for key in (f"check-{number}" for number in range(8)):
                    self.photos.put(key, bytes(4096))
                    self.photos.delete(key)
                return
            except UnavailableError as error:
                if time.monotonic() > deadline:
                    raise SetupError(f"{error.detail} ({str(error.__cause__).splitlines()[0]})") from error
                time.sleep(1)
