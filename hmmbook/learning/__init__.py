"""Training models from data, and recognising sequences with one model per class."""
