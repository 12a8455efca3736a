class SetupError(Exception):
    """Something the operator must put right. Commands print it as one line, with no traceback."""
