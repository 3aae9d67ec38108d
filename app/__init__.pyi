# Each is imported when it is first used, so that a worker loads only what its job needs.
from . import demo as demo
from . import simulation as simulation
from .project import FieldmarkError as FieldmarkError
from .project import Prediction as Prediction
from .project import Project as Project
