"""Fieldmark's Python interface. The command line and the screens are built on it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
