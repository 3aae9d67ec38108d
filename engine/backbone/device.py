"""Where PyTorch's work runs, and how it carries on when a GPU fails."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch
from torch.nn import functional as F

from fieldmark.engine.backbone.device_choice import chosen_device

CPU = torch.device("cpu")
# PyTorch asserts that it was built for a device, and MPS refuses types that it lacks.
DEVICE_ERRORS = (RuntimeError, AssertionError, TypeError)
# Apple's GPU crashes a process in which two threads use it at once.
GPU_LOCK = threading.RLock()
Result = TypeVar("Result")


def best_device() -> torch.device:
    """The chosen one, or else any GPU. The CPU, if that does not work."""
    return _working(chosen_device())


@cache
def _working(name: str) -> torch.device:
    if name == "auto":
        name = str(torch.accelerator.current_accelerator(check_available=True) or CPU)
    try:
        # An old or full card counts as available until it is used.
        with GPU_LOCK:
            ones = torch.ones(1, 1, 4, 4, device=name)
            (F.conv2d(ones, ones) * (ones @ ones)).sum().item()
    except DEVICE_ERRORS as error:
        _say_failed(name, error)
        return CPU
    return torch.device(name)


class Placement:
    """A device, and how many images it takes at once. Both give way when work fails there."""

    def __init__(self, device: torch.device, batch: int = 1, *, is_fixed: bool = False) -> None:
        self.device, self.batch = device, batch
        self._whole_batch, self._is_fixed = batch, is_fixed

    def run(self, work: Callable[[torch.device, int], Result]) -> Result:
        """`work` may be called again, and must then need nothing that it left on a GPU."""
        with GPU_LOCK:
            while self.device != CPU:
                try:
                    return work(self.device, self.batch)
                except DEVICE_ERRORS as error:
                    if self._is_fixed:
                        raise
                    self._give_way(error)
        return work(CPU, self.batch)

    def _give_way(self, error: Exception) -> None:
        # MPS has no class of error for this.
        if "out of memory" in str(error) and self.batch > 1:
            self.batch //= 2
            _say(f"The GPU is short of memory. Carrying on with batches of {self.batch}.")
        else:
            _say_failed(str(self.device), error)
            self.device, self.batch = CPU, self._whole_batch


def _say_failed(name: str, error: Exception) -> None:
    reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    _say(f"The GPU ({name}) failed: {reason}. Carrying on with the CPU.")


@cache
def _say(message: str) -> None:
    """Once, on stderr unless the program has set up logging."""
    logging.getLogger("fieldmark").warning(message)
