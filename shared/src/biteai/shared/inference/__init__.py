"""From a photo to a prediction: the bundle, its runtimes and the verdict."""
