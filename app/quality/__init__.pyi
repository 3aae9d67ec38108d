# These load a heavy library, so each is imported when it is first used.
from . import accepting as accepting
from . import accuracy as accuracy
from . import checks as checks
from . import reviewing as reviewing
from . import surveys as surveys
