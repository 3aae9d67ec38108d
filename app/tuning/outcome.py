"""What a fine-tuning came to."""

from dataclasses import dataclass
from pathlib import Path

from fieldmark.app.tuning.shares import FEWEST_HELD_OUT
from fieldmark.app.tuning.trial import Trial


@dataclass(frozen=True)
class Outcome:
    checkpoint: Path
    """The backbone's weights, whether or not they went live."""
    steps: int
    resumed_at: int
    trial: Trial | None
    """None where too few labels were held out."""
    scores: dict[str, float]
    """Of the method's own classifiers, on the held-out labels."""
    chosen_lambda: float | None

    @property
    def is_live(self) -> bool:
        return bool(self.trial and self.trial.is_won)

    def remarks(self) -> list[str]:
        if (trial := self.trial) is None:
            return [
                f"The model is unchanged: telling whether the fine-tuned one is better takes "
                f"{FEWEST_HELD_OUT} labels that are kept back from it, so about "
                f"{5 * FEWEST_HELD_OUT} in all. A burst counts as one."
            ]
        counts = (
            f"Of {trial.held_out:,} labels that were kept back from both, it gets "
            f"{trial.right_after:,} right, against {trial.right_before:,} before."
        )
        if trial.is_won:
            return ["The fine-tuned model is now in use.", counts]
        return ["The fine-tuned model is not clearly better, so nothing has changed.", counts]

    def details(self) -> list[str]:
        """For those who know the methods."""
        lines = [f"Resumed at step {self.resumed_at:,}."] * bool(self.resumed_at)
        if self.chosen_lambda is not None:
            lines.append(f"Lambda {self.chosen_lambda:g} did best on the validation labels.")
        return lines + [f"Held out, {name}: {share:.1%}" for name, share in self.scores.items()]
