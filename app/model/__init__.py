"""The one model: retraining and publishing it, and what it says."""
