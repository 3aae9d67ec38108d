# These load a heavy library, so each is imported when it is first used.
from . import launch as launch
from . import server as server
