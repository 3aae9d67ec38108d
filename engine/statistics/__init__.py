"""What random samples and the other labels say about guesses and labels."""
