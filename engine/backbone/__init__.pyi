# These load a heavy library, so each is imported when it is first used.
from . import compiled as compiled
from . import compiling as compiling
from . import device as device
from . import pytorch as pytorch
from . import subjects as subjects
