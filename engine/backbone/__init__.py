"""From pixels to descriptors: the pretrained network, and the runtimes that run it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
