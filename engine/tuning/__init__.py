"""Fine-tuning the backbone itself, with the layers and losses of the background model."""
