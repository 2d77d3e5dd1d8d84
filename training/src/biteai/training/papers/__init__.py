"""Reproducing the two papers."""
