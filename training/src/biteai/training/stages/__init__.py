"""One module for each `biteai-train` stage that makes a model."""
