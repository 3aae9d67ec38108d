"""What a retraining hands to the app. Using it needs no torch."""

from typing import NamedTuple

from fieldmark.engine.arrays import Floats, Ints

GUESSES = 10
REACH = 128


class Snapshot(NamedTuple):
    points: Floats
    """[images, width], unit length: where similarity is measured."""
    neighbours: Ints
    """[images, REACH]: each image's nearest images, itself included."""
    similarities: Floats
    """[images, REACH]: the cosine to each of them."""
    guesses: Ints
    """[images, GUESSES]: the likeliest classes, best first."""
    probabilities: Floats
    """[images, GUESSES]"""
    trained_on: Ints
    """[images]: the labels that the model saw."""
    familiarity: Floats
    """[images]: the cosine to the nearest of those labelled images."""
    centre: Floats
    whitening: Floats
    """With `centre`, the linear map from an image's descriptors towards its point."""
