"""Which device the user asked for. It is kept in the environment, so that workers inherit it."""

import os
import re

VARIABLE = "FIELDMARK_DEVICE"
NAMES = re.compile(r"auto|cpu|mps|cuda(:\d+)?")


def chosen_device() -> str:
    return os.environ.get(VARIABLE) or "auto"
