"""From the bytes of a file to pixels that a model can read."""
