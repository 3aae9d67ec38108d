"""What the engine does with a pool: made-up ones for its rules, and the drawn moths for real."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.backbone.descriptors import Descriptors, Views
from fieldmark.engine.backbone.subjects import described
from fieldmark.engine.learning.jury import Jury
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.query import choose
from fieldmark.engine.learning.settings import VARIANTS, Settings
from fieldmark.engine.learning.training import retrain
from fieldmark.engine.statistics.suspects import suspects


def blobs(groups, seed, noise=0.4):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(groups.max() + 1, 24))
    return (centres[groups] + random.normal(0, noise, (len(groups), 24))).astype(np.float32)


def hide(truth, keep):
    return np.where(np.arange(len(truth)) < keep, truth, UNLABELLED)


@given(st.integers(0, 1000))
def test_the_first_questions_visit_every_group(seed):
    truth = np.arange(240) % 8
    pool = Pool(Descriptors(blobs(truth, seed, 0.1), blobs(truth, seed + 1, 0.1)), None, Settings())
    snapshot = retrain(pool, hide(truth, 0))
    asked = np.arange(240) == 0
    chosen = choose(snapshot, 7, asked)
    assert sorted(truth[chosen]) == list(range(1, 8))
    assert sorted(choose(snapshot, 999, asked)) == list(range(1, 240))


@pytest.mark.parametrize("telling", ["vectors", "covariances"])
def test_the_covariance_counts_only_where_it_tells_classes_apart(telling):
    truth = np.arange(600) % 20
    signal, junk = blobs(truth, 0), blobs(truth * 0, 1, noise=1)
    descriptors = Descriptors(signal, junk) if telling == "vectors" else Descriptors(junk, signal)
    space = Pool(descriptors, None, Settings()).space(hide(truth, 0))
    assert space.whitening.matrix[24:].any() == (telling == "covariances")


def test_labels_overrule_clear_groups_that_are_not_the_classes():
    truth, pose = np.arange(800) % 7, np.arange(800) % 61
    pool = Pool(Descriptors(blobs(truth, 0, 1.2), blobs(pose, 1, 0.05)), None, Settings())
    assert pool.space(hide(truth, 0)).whitening.matrix[24:].any()
    assert not pool.space(hide(truth, 300)).whitening.matrix[24:].any()


def test_each_variant_is_another_model_and_each_learns():
    truth = np.arange(400) % 5
    descriptors = Descriptors(blobs(truth, 0, 1.2), blobs(truth, 1, 1.2))
    views = Views(
        np.arange(300), Descriptors(*(d[:300] + blobs(truth[:300] * 0, 2) / 4 for d in descriptors))
    )
    results = set()
    for settings in (
        *VARIANTS.values(),
        Settings(unlabelled_share=0),
        Settings(unlabelled_share=0.5),
    ):
        snapshot = retrain(Pool(descriptors, views, settings), hide(truth, 40))
        assert (snapshot.guesses[:, 0] == truth).mean() > 0.85
        results.add(snapshot.probabilities.tobytes())
    assert len(results) == len(VARIANTS) + 2


def test_a_label_counts_at_once_and_an_undone_class_vanishes(project, truth):
    project.label({path: truth[path] for path in project.next(24)})
    project.train()
    path = project.next(1)[0]
    model = project.live.advice().model
    twin = model.items[model.snapshot.neighbours[model.rows[path], 1]]
    project.label({twin: "Newcomer"})
    assert "Newcomer" in [suggestion.label for suggestion in project.suggestions(path, 2)]
    project.train()
    project.editor().undo()
    suggestions = project.suggestions(path, 99)
    assert "Newcomer" not in [suggestion.label for suggestion in suggestions]
    assert sum(suggestion.probability for suggestion in suggestions) == pytest.approx(1, abs=0.1)
    examples = [(truth[example], s.label) for s in suggestions for example in s.examples]
    assert len(examples) > 20 and all(true == shown for true, shown in examples)


def test_four_labels_a_species_sort_the_moths(project, truth):
    for _ in range(3):
        project.label({path: truth[path] for path in project.next(16)})
        project.train()
    predictions = project.predictions()
    assert [p.path for p in predictions] == sorted(truth)
    assert np.mean([p.label == truth[p.path] for p in predictions]) > 0.9


def test_unnamed_kinds_are_flagged_as_maybe_new(project, truth):
    named = [path for path in truth if not truth[path].startswith("Eyed")]
    project.label({path: truth[path] for path in named[:50]})
    project.train()
    flagged = project.live.advice().is_unfamiliar
    assert np.mean([flagged(path) for path in truth if path not in named]) > 0.8
    assert np.mean([flagged(path) for path in named[50:]]) < 0.1


def test_a_parent_is_offered_when_only_it_is_sure(project, truth):
    project.label(dict(list(truth.items())[:24]))
    for name in {*project.labels().values()}:
        project.editor().edit_class(name, parent=name.split()[0])
    project.train()
    advice = project.live.advice()
    offered = {path: advice.sure_parent(project.suggestions(path)) for path in truth}
    offered = {path: parent for path, parent in offered.items() if parent}
    assert len(offered) >= 5
    for path, (parent, probability) in offered.items():
        assert truth[path].startswith(parent)
        assert project.suggestions(path)[0].probability < 0.6 < probability

    path, (parent, _) = offered.popitem()
    project.label({path: parent})
    assert path not in project.store.state.teaching()


def in_bursts(truth, size, seed):
    """Near-copies of one picture for each burst, and the number of each one's burst."""
    bursts = np.arange(len(truth) * size) // size
    pictures = (blobs(truth, seed + part, 0.8)[bursts] for part in range(2))
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(bursts), 24)).astype(np.float32)
    return Descriptors(*(own + noise for own in pictures)), bursts


@given(st.integers(0, 1000))
def test_siblings_are_neither_neighbours_nor_asked_in_turn(seed):
    descriptors, bursts = in_bursts(np.arange(20) % 3, 16, seed)
    pool, labels = Pool(descriptors, None, Settings(), bursts), np.full(len(bursts), UNLABELLED)
    rows, columns = pool.space(labels).graph.nonzero()
    assert len(rows) and (bursts[rows] != bursts[columns]).all()
    chosen = choose(retrain(pool, labels), 20, labels != UNLABELLED)
    assert sorted(bursts[chosen]) == list(range(20))


def test_a_burst_cannot_vouch_for_its_own_wrong_label():
    truth = np.arange(90) % 3
    descriptors, bursts = in_bursts(truth, 8, 0)
    labels = np.where(bursts == 0, 1, truth[bursts])
    snapshot = retrain(Pool(descriptors, None, Settings(), bursts), labels)
    assert (snapshot.guesses[:8, 0] == 0).all()
    assert sorted(suspects(snapshot.points, labels, bursts)[0][:8]) == list(range(8))


def test_frames_that_borrow_from_another_class_lose_to_whole_ones():
    truth, bursts = np.arange(120) % 7, np.arange(120) // 4
    wholes = blobs(truth, 0, 0.8)
    mixed = np.vstack([described(burst, np.ones(4)) for burst in np.split(wholes, 30)])
    jury = Jury(truth, bursts)
    assert jury.size == 30 and jury.clearly_prefers(wholes[jury.rows], mixed[jury.rows])
    assert not jury.clearly_prefers(mixed[jury.rows], wholes[jury.rows])


def test_tightening_is_kept_only_where_the_graph_holds_together():
    random, truth = np.random.default_rng(0), np.arange(600) % 6

    def is_tightened(vectors):
        pool = Pool(Descriptors(vectors, vectors[:, :8]), None, Settings(covariance=False))
        labels = hide(truth, 30)
        return not np.array_equal(
            retrain(pool, labels).whitening, pool.space(labels).whitening.matrix
        )

    assert is_tightened(blobs(truth, 0, 1))
    # Clear groups that are not the classes, over many weak directions of noise.
    scenes = random.normal(size=(600, 3)) @ random.normal(size=(3, 120))
    assert not is_tightened((scenes + random.normal(0, 0.3, scenes.shape)).astype(np.float32))


def test_neighbours_count_less_where_the_labels_gain_nothing_from_them():
    truth = np.arange(600) % 4

    def neighbours_share(vectors, labels):
        pool = Pool(Descriptors(vectors, vectors[:, :8]), None, Settings(covariance=False))
        return retrain(pool, labels).trust[0]

    vectors, shuffled = blobs(truth, 0, 1.5), np.random.default_rng(0).permutation(truth)
    assert neighbours_share(vectors, hide(truth, 120)) > neighbours_share(
        vectors, hide(shuffled, 120)
    )
