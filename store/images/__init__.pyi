# These load a heavy library, so each is imported when it is first used.
from . import decode as decode
from . import fingerprint as fingerprint
