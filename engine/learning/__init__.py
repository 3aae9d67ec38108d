"""From descriptors and labels to guesses, questions and overviews of the pool."""
