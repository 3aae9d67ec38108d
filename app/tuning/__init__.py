"""Fine-tuning a project's backbone, and trying the result before it goes live."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
