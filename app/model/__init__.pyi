# These load a heavy library, so each is imported when it is first used.
from . import advice as advice
from . import explaining as explaining
from . import predicting as predicting
from . import published as published
from . import retraining as retraining
