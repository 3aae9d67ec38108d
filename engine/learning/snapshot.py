"""What a retraining hands to the app: the one model. Using it needs no torch."""

from typing import NamedTuple

from fieldmark.engine.arrays import Floats, Ints

GUESSES = 10
REACH = 128


class Snapshot(NamedTuple):
    """The first rows are the core: the images that were learnt from. In a small pool, all are."""

    points: Floats
    """[images, width], unit length: where similarity is measured."""
    guesses: Ints
    """[images, GUESSES]: the likeliest classes, best first, with an image's own label left out."""
    probabilities: Floats
    """[images, GUESSES]"""
    familiarity: Floats
    """[images]: the cosine to the nearest labelled image."""
    anchors: Ints
    """[images]: the nearest image of the core."""
    trained_on: Ints
    """[images]: the labels at the time."""
    bursts: Ints
    """[images]: the number of each one's burst, or ALONE."""
    neighbours: Ints
    """[core, REACH]: each one's nearest images of the core, itself included."""
    similarities: Floats
    """[core, REACH]: the cosine to each of them."""
    centre: Floats
    whitening: Floats
    """With `centre`, the linear map from an image's descriptors towards its point."""
    own: Floats
    """[core, width]: each one's point before it was drawn towards its neighbours."""
    lengths: Floats
    """[core]: the length of its point before that was scaled to one."""
    closest: Floats
    """[core]: the cosine to its nearest neighbour."""
    trust: Floats
    """[2]: the share of an image's neighbours in its point, and in its probabilities."""
    soft_labels: Floats
    """[core, classes], with each labelled image sure of its label."""
    supports: Ints
    """The rows that kernel regression rests on."""
    kernel_weights: Floats
    """[supports, classes]. With `head` and `bias`, the blend that scores a point."""
    adapter: Floats
    head: Floats
    bias: Floats
