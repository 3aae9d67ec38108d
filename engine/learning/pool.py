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
# Playing anything down costs cohesion, even where the neighbours become truer.
VIEWS_BONUS = 1.05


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
        self._by_views: Space | None = None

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
        jury = Jury(labels, self.bursts)
        bonus = COVARIANCE_BONUS if jury.size >= FEWEST_JUDGES else 1
        merits = {space: space.cohesion * bonus for space in self._spaces[1:]}
        merits[self._spaces[0]] = self._spaces[0].cohesion
        if self._by_views in merits:
            merits[self._by_views] *= VIEWS_BONUS
        favourite = max(self._spaces, key=merits.__getitem__)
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
            self._by_views = spaces[-1].ignoring_views(views)
            spaces.append(self._by_views)
        return spaces
