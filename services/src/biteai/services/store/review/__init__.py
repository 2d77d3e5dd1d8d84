"""Reviewers, and the kept photos as they list, label, count and export them."""
