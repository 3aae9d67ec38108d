"""Which parts of the model are switched on. The defaults serve every data set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    covariance: bool = True
    adversarial_weight: float = 0.05
    """The paper's lambda."""
    reverse_gradient: bool = True
    """Without it, the entropy of unlabelled images is plainly minimised."""
    paws_weight: float = 0.1
    head_share: float = 0.5
    """The adversarial model's part in the blend with kernel regression."""
    unlabelled_share: float = 1.0
    seed: int = 0


# The ablation of Mugnai et al., then the model as shipped without and with PAWS's objective.
VARIANTS = {
    "sup": Settings(covariance=False, adversarial_weight=0, paws_weight=0),
    "sup-cov": Settings(adversarial_weight=0, paws_weight=0),
    "ent-cov": Settings(reverse_gradient=False, paws_weight=0),
    "adv": Settings(covariance=False, paws_weight=0),
    "adv-cov": Settings(paws_weight=0),
    "full": Settings(),
}
