"""The peer: scikit-activeml's strategies with logistic regression on the backbone's class token."""

import warnings

import numpy as np
import timm
import torch
from PIL import Image
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import DropQuery, MaxHerding, RandomSampling, TypiClust, UncertaintySampling
from sklearn.linear_model import LogisticRegression
from torchvision.transforms.v2 import functional as transforms

from fieldmark.app.embedding.recipe import DEFAULT_BACKBONE
from fieldmark.store.boxes import parse_item

STRATEGIES = ("random", "TypiClust, then margin", "MaxHerding, then margin", "DropQuery")


def picture(folder, item):
    path, box = parse_item(item)
    image = Image.open(folder / path).convert("RGB")
    return image.crop(box.pixels(*image.size)) if box else image


@torch.no_grad()
def class_tokens(folder, items):
    """The usual PyTorch loop: Pillow, batches, fp32, the whole frame or box at 224 px."""
    model = timm.create_model(DEFAULT_BACKBONE, pretrained=True, img_size=224).eval()
    mean, std = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]
    tokens = []
    for start in range(0, len(items), 8):
        images = [picture(folder, item).resize((224, 224)) for item in items[start : start + 8]]
        pixels = torch.stack([transforms.pil_to_tensor(image) for image in images]) / 255
        tokens.append(model(transforms.normalize(pixels, mean, std)))
    return torch.cat(tokens).numpy()


def run(strategy, features, truth, budgets, seed):
    """Whole-pool accuracy and classes found, at each budget."""
    warnings.simplefilter("ignore")
    classes = np.unique(truth)
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    known = np.full(len(truth), np.nan)
    classifier = SklearnClassifier(LogisticRegression(), classes=classes, random_state=seed)
    classifier.fit(features, known)
    curve = []
    for budget in budgets:
        given = int((~np.isnan(known)).sum())
        batch = {"batch_size": budget - given}
        fitted = {"clf": classifier, "fit_clf": False}
        if strategy == "random":
            asked = RandomSampling(random_state=seed).query(features, known, **batch)
        elif strategy == "DropQuery":
            asked = DropQuery(random_state=seed).query(features, known, **fitted, **batch)
        elif given >= 2 * len(classes):
            margin = UncertaintySampling("margin_sampling", random_state=seed)
            asked = margin.query(features, known, **fitted, **batch)
        elif strategy.startswith("TypiClust"):
            asked = TypiClust(random_state=seed).query(unit, known, **batch)
        else:
            herding = MaxHerding(metric_dict={"gamma": 1}, random_state=seed)
            asked = herding.query(unit, known, **batch)
        known[asked] = truth[asked]
        predicted = classifier.fit(features, known).predict(features)
        is_right = ~np.isnan(known) | (predicted == truth)
        curve.append((float(is_right.mean()), len(np.unique(known[~np.isnan(known)]))))
    return curve
