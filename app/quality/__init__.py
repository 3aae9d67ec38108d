"""How good the labels and guesses are: checks, accepting and review."""
