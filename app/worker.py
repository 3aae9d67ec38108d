"""The background process: it embeds new images and retrains as labels arrive."""

import os
import sys
import threading
import time
from pathlib import Path

from fieldmark.app.indexing import embed_missing, embed_views
from fieldmark.app.mapping import draw_map_if_wanted
from fieldmark.app.model import is_current
from fieldmark.app.retraining import Retrainer
from fieldmark.store.errors import FieldmarkError
from fieldmark.store.location import Store, open_store

POLL_SECONDS = 0.3
RETRY_SECONDS = 30
GRACE_SECONDS = 10
# While images wait, this much time goes to embedding for each second of training.
EMBEDDING_SHARE = 4


def work(store: Store) -> None:
    retrainer = Retrainer(store)
    while True:
        try:
            _index(store, retrainer)
            seen, views = store.cache.pool_revision(), embed_views(store)
            while store.cache.pool_revision() == seen:
                if not is_current(store):
                    retrainer.run()
                draw_map_if_wanted(store)
                if next(views, None) is None:
                    time.sleep(POLL_SECONDS)
        except FieldmarkError as error:
            print(error, file=sys.stderr, flush=True)
            store.cache.set_note("worker", {"error": str(error)})
            if not is_current(store):
                retrainer.run()
            time.sleep(RETRY_SECONDS)


def _index(store: Store, retrainer: Retrainer) -> None:
    started = time.monotonic()
    # A live model serves better than one trained on the first few files of a copied folder.
    train_after = started + (GRACE_SECONDS if store.cache.model_info() else 0)
    for done, total in embed_missing(store):
        now = time.monotonic()
        seconds_left = (now - started) / done * (total - done)
        store.cache.set_note("worker", {"done": done, "total": total, "seconds": seconds_left})
        if now >= train_after and done < total:
            retrainer.run()
            train_after = time.monotonic() + EMBEDDING_SHARE * (time.monotonic() - now)
    store.cache.set_note("worker", {})


def _exit_with_parent() -> None:
    # The pipe closes however the app ends, even when it is killed.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    work(open_store(Path(sys.argv[1]), None, create=False))
