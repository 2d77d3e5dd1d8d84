"""The queue and the threads and processes that run the models."""
