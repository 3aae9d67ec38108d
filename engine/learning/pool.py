"""Every embedded image, and the choice of the space in which to compare them."""

import numpy as np

from fieldmark.engine.arrays import ALONE, UNLABELLED, Ints, Mask
from fieldmark.engine.backbone.descriptors import Descriptors, Views
from fieldmark.engine.learning.jury import CLEARLY, Jury, lead
from fieldmark.engine.learning.settings import Settings
from fieldmark.engine.learning.space import Space
from fieldmark.engine.learning.whitening import fit_whitenings

FEWEST_VIEWS = 200
FEWEST_JUDGES = 100
# Given labels, a space with the covariance gains more from tightening than its cohesion shows.
COVARIANCE_BONUS = 1.08


class Pool:
    """What does not depend on labels is worked out once."""

    def __init__(
        self,
        descriptors: Descriptors,
        views: Views | None,
        settings: Settings,
        bursts: Ints | None = None,
    ) -> None:
        self.descriptors = descriptors
        self.views = views
        self.settings = settings
        self.bursts = np.full(len(descriptors.vectors), ALONE) if bursts is None else bursts
        self._spaces: list[Space] = []

    def used(self, labels: Ints) -> Mask:
        """The images to learn from: all of them, except in an ablation."""
        lots = np.random.default_rng(self.settings.seed).random(len(labels))
        return (labels != UNLABELLED) | (lots < self.settings.unlabelled_share)

    def space(self, labels: Ints) -> Space:
        """The space with the clearest groups, unless the labels clearly speak for another.

        Covariances and views help textures, fine parts and specimens at any angle, but not all.
        """
        if not self._spaces or self.settings.unlabelled_share < 1:
            self._spaces = self._candidates(self.used(labels))
        jury, plain = Jury(labels, self.bursts), self._spaces[0]
        bonus = COVARIANCE_BONUS if jury.size >= FEWEST_JUDGES else 1
        favourite = max(self._spaces, key=lambda s: s.cohesion * (1 if s is plain else bonus))
        if jury.size < FEWEST_JUDGES:
            return favourite
        errors = {space: jury.errors(space.points[jury.rows]) for space in self._spaces}
        rival = min(errors, key=lambda space: errors[space].mean())
        return rival if lead(errors[rival], errors[favourite]) > CLEARLY else favourite

    def _candidates(self, used: Mask) -> list[Space]:
        known = self.descriptors.take(np.flatnonzero(used)) if used.any() else self.descriptors
        # With no unlabelled images there is no graph: the plain supervised model.
        members = used & (self.settings.unlabelled_share > 0)
        spaces = [
            Space(whitening, whitening(self.descriptors), members, self.bursts)
            for whitening in fit_whitenings(known)[: 2 if self.settings.covariance else 1]
        ]
        if self.views and (seen := np.flatnonzero(used[self.views.rows])).size >= FEWEST_VIEWS:
            views = Views(self.views.rows[seen], self.views.descriptors.take(seen))
            spaces.append(spaces[-1].ignoring_views(views))
        return spaces
