"""The server: routes for the screens' scripts, and Gradio's frame and forms."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
