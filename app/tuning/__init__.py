"""Fine-tuning a project's backbone, and trying the result before it goes live."""
