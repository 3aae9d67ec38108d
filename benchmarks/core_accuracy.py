"""What learning from a core, and searching approximately, cost where the exact way is possible."""

from unittest import mock

from ablations import accuracies, draw
from data_sets import parser_for, prepared, print_row

from fieldmark.engine.learning import core, neighbours
from fieldmark.engine.learning.settings import Settings

if __name__ == "__main__":
    options = parser_for(__doc__).parse_args()
    print_row("set", "exact", "half as core, exact search", "half as core, approximate search")
    for folder in options.folders:
        with prepared(folder) as (project, truth):
            cases = [(draw(truth, len(truth) // 10, seed), truth) for seed in range(options.seeds)]
            row = [accuracies(project, Settings(), cases).mean()]
            for exact_up_to in (len(truth), 0):
                with (
                    mock.patch.multiple(
                        core, CORE=len(truth) // 2, MOST_STRANGERS=len(truth) // 20
                    ),
                    mock.patch.object(neighbours, "EXACT_UP_TO", exact_up_to),
                ):
                    row.append(accuracies(project, Settings(), cases).mean())
        print_row(folder.name, *row)
