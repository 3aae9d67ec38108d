# These load a heavy library, so each is imported when it is first used.
from . import adding as adding
from . import class_lists as class_lists
from . import exporting as exporting
from . import import_boxes as import_boxes
from . import importing as importing
from . import model as model
from . import parquet as parquet
from . import reading as reading
from . import splitting as splitting
from . import workbooks as workbooks
