"""Numbers in sentences."""


def counted(count: int, one: str, several: str = "") -> str:
    """'1 image' or '1,200 images'. `several` is for words that do not just take an s."""
    return f"{count:,} {one if count == 1 else several or f'{one}s'}"
