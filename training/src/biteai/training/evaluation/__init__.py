"""Scores exported bundles through the product's own loader, runtime and verdict."""
