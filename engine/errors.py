"""What the engine cannot do without the user's help."""


class BackboneError(Exception):
    """The backbone cannot be loaded. The message says what to do."""
