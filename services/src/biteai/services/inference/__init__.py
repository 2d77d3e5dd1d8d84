"""The queue and the threads that run the models."""
