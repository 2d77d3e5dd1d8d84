"""A better bundle from reviewed donations and the bundle itself, with none of the photos that it was trained on."""
