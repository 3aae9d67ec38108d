# These load a heavy library, so each is imported when it is first used.
from . import data_sets as data_sets
from . import model as model
from . import report as report
from . import rows as rows
