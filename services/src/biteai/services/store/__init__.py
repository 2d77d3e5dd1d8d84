"""Prediction rows in a database, and donated photos in a folder or S3."""
