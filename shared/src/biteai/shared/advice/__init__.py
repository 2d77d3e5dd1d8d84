"""What to do next: rules and texts as data, and the code that applies them."""
