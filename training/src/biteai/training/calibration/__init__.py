"""Fits what makes a verdict keep its word, on photos that the model never trained on."""
