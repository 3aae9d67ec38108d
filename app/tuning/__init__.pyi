# These load a heavy library, so each is imported when it is first used.
from . import job as job
from . import outcome as outcome
from . import procedure as procedure
from . import progress as progress
from . import training as training
from . import versions as versions
