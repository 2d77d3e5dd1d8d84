"""Prediction rows in a database, and contributed photos in a folder or S3."""
