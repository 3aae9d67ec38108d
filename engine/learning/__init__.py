"""From descriptors and labels to guesses, questions and overviews of the pool."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
