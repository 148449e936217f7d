"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file, folder or setting cannot be used. Commands print the message without a traceback."""
