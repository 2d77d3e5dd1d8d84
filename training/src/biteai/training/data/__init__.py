"""Photos, their labels and their augmented views."""
