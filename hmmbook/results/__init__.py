"""What the calls on a model return: lazy, and able to show their working."""
