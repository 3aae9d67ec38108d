# These load a heavy library, so each is imported when it is first used.
from . import flat_map as flat_map
