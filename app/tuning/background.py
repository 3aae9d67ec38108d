"""The process behind the Fine-tune button. It ends with the app, and can be resumed."""

import sys
from contextlib import suppress

from fieldmark.app.jobs.scheduler import exit_with_parent
from fieldmark.app.project import Project
from fieldmark.store.errors import FieldmarkError

if __name__ == "__main__":
    exit_with_parent()
    # The job leaves its errors for the screen.
    with suppress(FieldmarkError), Project.open(sys.argv[1], has_worker=True) as project:
        project.finetune()
