"""What leaves the project: data sets, the report and the model."""
