"""Background work: the scheduler, and the worker that it starts."""
