"""From photos to a model bundle and its scores."""
