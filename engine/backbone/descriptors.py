"""What is kept of a backbone's pass over an image, and the images' second views."""

from typing import NamedTuple

from fieldmark.engine.arrays import Floats, Ints


class Descriptors(NamedTuple):
    vectors: Floats
    """[images, width]: the class token, or the pooled features of a model without one."""
    covariances: Floats
    """[images, d(d+1)/2]: iSQRT-COV of the local features, at unit length."""

    def take(self, rows: Ints | slice) -> "Descriptors":
        return Descriptors(self.vectors[rows], self.covariances[rows])


class Views(NamedTuple):
    """Turned, mirrored and cropped copies of some images."""

    rows: Ints
    descriptors: Descriptors
