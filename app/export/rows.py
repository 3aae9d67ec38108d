"""Each item's label or guess, as `Project.predictions` and the exports give it."""

from typing import cast

from fieldmark.app.model.live import Live
from fieldmark.store.boxes import parse_item
from fieldmark.store.bursts import bursts_of, date_files
from fieldmark.store.directory import Store
from fieldmark.store.records import Decision, Prediction, Source

Guess = tuple[str, float, bool]


def labelled(store: Store) -> list[Prediction]:
    return _rows(store, [], {})


def predictions(live: Live) -> list[Prediction]:
    """One for each item: its label if it has one, or else the model's guess."""
    advice = live.advice()
    if advice and advice.model.is_large:
        advice = live.current()
    return _rows(live.store, live.store.cache.readable_items(), advice.guesses() if advice else {})


def _rows(store: Store, items: list[str], guesses: dict[str, Guess]) -> list[Prediction]:
    """Of these items and of all that have a label."""
    for _ in date_files(store):
        pass
    decisions, bursts = store.state.with_status("expert", "imported", "accepted"), bursts_of(store)
    return [
        _row(item, decisions.get(item), guesses.get(item), bursts)
        for item in sorted({*items, *decisions})
    ]


def _row(
    item: str, said: Decision | None, guess: Guess | None, bursts: dict[str, str]
) -> Prediction:
    path, box = parse_item(item)
    burst = bursts.get(path)
    if said:
        source = cast(Source, said.status)
        return Prediction(
            path, said.label, said.confidence, source, said.annotator, said.at, box, burst
        )
    if guess:
        label, confidence, maybe_new = guess
        return Prediction(path, label, confidence, "predicted", None, None, box, burst, maybe_new)
    return Prediction(path, box=box, burst=burst)
