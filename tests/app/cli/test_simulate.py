import re

from PIL import Image


def test_simulate_prints_and_plots_and_leaves_the_labels_alone(project, moths, truth, fieldmark):
    assert "class folder" in fieldmark("simulate", moths).stderr
    for path, species in truth.items():
        (moths / species).mkdir(exist_ok=True)
        (moths / path).rename(moths / species / path)
    project.scan()
    own = {project.store.cache.readable_items()[0]: "Mine"}
    project.label(own)

    output = fieldmark("simulate", moths, "--labels", 6, "--labels", 48).stdout
    assert "180 new backbone passes" in output
    few, many = ([float(n) for n in row] for row in re.findall(r"(\d+) +([\d.]+)% +(\d+)", output))
    # Six labels can name only half of the twelve species.
    assert (few[0], many[0], many[2]) == (6, 48, 12)
    assert few[1] <= 50 < 90 < many[1]
    assert Image.open(moths / ".fieldmark" / "simulation.png").width > 500
    assert project.labels() == own
    assert project.study() == 0
