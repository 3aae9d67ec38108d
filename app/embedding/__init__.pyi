# These load a heavy library, so each is imported when it is first used.
from . import batches as batches
from . import cluster as cluster
from . import indexing as indexing
from . import subjects as subjects
