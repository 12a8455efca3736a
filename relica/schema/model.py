class Schema:
    """Base of every state class."""
