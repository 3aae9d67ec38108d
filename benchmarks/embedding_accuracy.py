"""What the fast embedding costs in accuracy, against plain fp32 PyTorch."""

from pathlib import Path
from unittest import mock

import numpy as np
from ablations import accuracies, draw
from data_sets import parser_for, prepared, print_row

from fieldmark.app import Project
from fieldmark.app.embedding import batches
from fieldmark.app.embedding.recipe import DEFAULT_BACKBONE
from fieldmark.app.simulation import SMALL_POOL
from fieldmark.engine.backbone.pytorch import TorchEmbedder
from fieldmark.engine.learning.settings import Settings


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps the plain embeddings")
    options = parser.parse_args()
    print_row("set", "plain", "default", "difference")
    for folder in options.folders:
        with (
            prepared(folder) as (fast, truth),
            Project.open(folder, options.work / folder.name) as plain,
        ):
            batches.load_embedder.cache_clear()
            with mock.patch.object(
                batches,
                "open_embedder",
                lambda *_: TorchEmbedder(DEFAULT_BACKBONE, None),
            ):
                plain.index()
                plain.study()
            batches.load_embedder.cache_clear()
            counts = (100, 200) if len(truth) < SMALL_POOL else (400, 800)
            cases = [(draw(truth, counts[seed % 2], seed), truth) for seed in range(options.seeds)]
            before, after = (accuracies(p, Settings(), cases)[:, 0] for p in (plain, fast))
        error = np.std(after - before, ddof=1) / len(cases) ** 0.5
        print_row(
            folder.name,
            before.mean(),
            after.mean(),
            f"{(after - before).mean():+.2f} ± {error:.2f}",
        )


if __name__ == "__main__":
    main()
