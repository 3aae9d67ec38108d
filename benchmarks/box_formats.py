"""Boxes out and back in each format: the worst error by its real reader, and the time it takes."""

import argparse
import contextlib
import csv
import io
import json
import shutil
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import supervision as sv
from data_sets import print_row
from megadetector.postprocessing.validate_batch_results import validate_batch_results
from megadetector.visualization.visualization_utils import open_image
from PIL import Image, ImageOps
from pycocotools.coco import COCO
from scipy.optimize import linear_sum_assignment

from fieldmark.app import Project

OUT = {"coco": "out.json", "yolo": "yolo", "megadetector": "md.json", "csv": "out.csv"}
# What stores an upright picture under each EXIF orientation.
STORING = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
BOXES_A_FRAME = 5


def timed(act):
    """In seconds of processor time."""
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        result = act()
    return result, time.process_time() - started


def copy_set(source, folder, *, rotated):
    """As one YOLO folder. `rotated` stores the photos in all eight orientations by turns."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    shutil.copy(source / "data.yaml", folder)
    for number, file in enumerate(sorted(source.glob("*/images/*.jpg"))):
        shutil.copy(file.parents[1] / "labels" / f"{file.stem}.txt", folder / "labels")
        if rotated and (orientation := number % 8 + 1) in STORING:
            (tags := Image.Exif())[274] = orientation
            stored = Image.open(file).transpose(STORING[orientation])
            stored.save(folder / "images" / file.name, exif=tags)
        else:
            shutil.copy(file, folder / "images")


def draw_set(folder, boxes):
    lots = np.random.default_rng(0)
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "data.yaml").write_text("names: [a, b, c, d, e]")
    for number in range(boxes // BOXES_A_FRAME):
        noise = Image.fromarray(lots.integers(0, 256, (6, 8, 3), dtype=np.uint8))
        noise.resize((160, 120)).save(folder / f"images/{number}.jpg")
        sides = np.hstack(
            [lots.uniform(*span, (BOXES_A_FRAME, 2)) for span in ((0.2, 0.8), (0.1, 0.4))]
        )
        lines = (f"{n} {' '.join(f'{side:.6f}' for side in own)}\n" for n, own in enumerate(sides))
        (folder / f"labels/{number}.txt").write_text("".join(lines))


def load_yolo(folder):
    return sv.DetectionDataset.from_yolo(
        *(str(folder / n) for n in ("images", "labels", "data.yaml"))
    )


def corners_in(data_set):
    return {Path(path).name: own.xyxy for path, own in data_set.annotations.items()}


def by_pycocotools(file, _):
    coco = COCO(file)
    return {
        Path(image["file_name"]).name: [corners(*own["bbox"]) for own in coco.imgToAnns[key]]
        for key, image in coco.imgs.items()
    }


def by_megadetector(file, folder):
    """Its boxes on the picture that its own loader gives, turned upright with that picture."""
    assert not validate_batch_results(str(file))["validation_results"]["errors"]
    found = {}
    for entry in json.loads(file.read_text())["images"]:
        seen, photo = open_image(str(folder / entry["file"])), Image.open(folder / entry["file"])
        is_upright = seen.tobytes() == ImageOps.exif_transpose(photo).tobytes()
        found[Path(entry["file"]).name] = own = []
        for detection in entry["detections"]:
            edges = np.multiply(corners(*detection["bbox"]), seen.size * 2)
            own.append(edges if is_upright else turned(edges, seen.size, photo.getexif()[274]))
    return found


def turned(edges, size, orientation):
    """For the four mirrored orientations."""
    points = edges.reshape(2, 2)
    flips = {2: (True, False), 4: (False, True), 5: (False, False), 7: (True, True)}[orientation]
    points = np.sort(np.where(flips, np.subtract(size, points), points), axis=0)
    return (points[:, ::-1] if orientation > 4 else points).ravel()


READERS = {
    "coco": by_pycocotools,
    "yolo": lambda out, _: corners_in(load_yolo(out)),
    "megadetector": by_megadetector,
}


def corners(x, y, width, height):
    return x, y, x + width, y + height


def in_project(project, sizes):
    found = defaultdict(list)
    for row in (row for row in project.predictions() if row.box):
        name = Path(row.path).name
        found[name].append(np.multiply(corners(*row.box), sizes[name] * 2))
    return found


def worst_error(truth, found):
    """In pixels, of any edge. It is an error if a box is missing or added."""
    worst = 0.0
    for name in {*truth, *found}:
        one, other = (np.reshape(own.get(name, []), (-1, 4)) for own in (truth, found))
        assert len(one) == len(other), name
        gaps = np.abs(one[:, None] - other).max(axis=2)
        worst = max(worst, gaps[linear_sum_assignment(gaps)].max(initial=0))
    return f"{worst:.3f}"


@contextlib.contextmanager
def new_project(folder):
    shutil.rmtree(directory := folder.with_name("project"), ignore_errors=True)
    with Project.open(folder, directory) as project:
        project.scan()
        yield project


def errors(folder):
    work, original = folder.parent, load_yolo(folder)
    sizes = {
        file.name: ImageOps.exif_transpose(Image.open(file)).size
        for file in folder.glob("images/*")
    }

    def imported(source):
        with new_project(folder) as project:
            project.import_labels(source)
            return in_project(project, sizes)

    with new_project(folder) as project:
        project.import_labels(folder)
        truth = in_project(project, sizes)
        print_row("yolo, the set itself", "", worst_error(corners_in(original), truth))
        for format, name in OUT.items():
            project.export(work / name, format)
            assert not project.import_labels(work / name, dry_run=True).has_news
    for format, name in OUT.items():
        read = format in READERS and timed(partial(READERS[format], work / name, folder))[0]
        back = worst_error(truth, imported(work / name))
        print_row(format, worst_error(truth, read) if read else "", back)
    original.as_pascal_voc(annotations_directory_path=str(work / "voc"))
    in_voc = sv.DetectionDataset.from_pascal_voc(str(folder / "images"), str(work / "voc"))
    print_row("voc, by supervision", "", worst_error(corners_in(in_voc), imported(work / "voc")))


def times(folder):
    """The baseline is supervision, which reads the same files into memory and stores nothing."""
    work, images = folder.parent / "timed", str(folder / "images")
    original, reading = timed(lambda: load_yolo(folder))
    with new_project(folder) as project:
        _, first = timed(lambda: project.import_labels(folder))
        _, again = timed(lambda: project.import_labels(folder))
        out = {f: timed(lambda f=f: project.export(work / OUT[f], f))[1] for f in OUT}
    theirs = {
        "yolo": lambda: original.as_yolo(
            *(str(work / "sv" / n) for n in ("images", "labels", "data.yaml"))
        ),
        "coco": lambda: original.as_coco(annotations_path=str(work / "sv.json")),
        "voc": lambda: original.as_pascal_voc(annotations_directory_path=str(work / "voc")),
    }
    writing = {format: timed(write)[1] for format, write in theirs.items()}
    print_row("yolo", first, again, reading, out["yolo"], writing["yolo"])
    loaders = {
        "coco": lambda: sv.DetectionDataset.from_coco(str(folder), str(work / OUT["coco"])),
        "voc": lambda: sv.DetectionDataset.from_pascal_voc(images, str(work / "voc")),
    }
    for format in ("coco", "voc", "megadetector", "csv"):
        source = work / OUT.get(format, format)
        with new_project(folder) as project:
            ours = [timed(lambda p=project, s=source: p.import_labels(s))[1] for _ in range(2)]
        reading = timed(loaders[format])[1] if format in loaders else ""
        print_row(format, *ours, reading, out.get(format, ""), writing.get(format, ""))


def siblings(source, folder):
    """Held-out frames with one of their burst in train. The project is not told the bursts."""
    truth = {row["path"]: row for row in csv.DictReader((source / "truth.csv").open())}
    shutil.copytree(source / "images", folder, ignore=shutil.ignore_patterns(".*"))
    paths = np.random.default_rng(0).permutation(list(truth)).tolist()
    with Project.open(folder) as project:
        project.index()
        for count in (len(paths) // 3, len(paths)):
            project.label({path: truth[path]["label"] for path in paths[:count]})
            project.export(out := folder.with_name(f"{count}.csv"), split=(60, 20, 20))
            parts = [(truth[r["path"]]["burst"], r["split"]) for r in csv.DictReader(out.open())]
            held = [(burst, "train") in parts for burst, part in parts if part != "train"]
            print_row(f"{count} frames labelled", f"{sum(held)} of {len(held)} held out")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a YOLO set with train, valid and test")
    parser.add_argument("--work", type=Path, required=True, help="a new folder")
    parser.add_argument("--boxes", type=int, default=100_000)
    parser.add_argument("--bursts", type=Path, help="with images/ and a truth.csv that has bursts")
    options = parser.parse_args()
    if options.bursts:
        siblings(options.bursts, options.work / "bursts")
    for name in ("upright", "rotated"):
        copy_set(options.folder, options.work / name / "set", rotated=name == "rotated")
        print_row(name, "read by its reader", "imported")
        errors(options.work / name / "set")
    draw_set(options.work / "large/set", options.boxes)
    for name in ("upright", "large"):
        print_row(name, "import", "again", "baseline", "export", "baseline")
        times(options.work / name / "set")


if __name__ == "__main__":
    main()
