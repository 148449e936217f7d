"""The one error that users are meant to read, and how messages reach their terminal."""


class InputError(ValueError):
    """A file, folder or setting cannot be used. Commands print the message without a traceback."""


def printable(line: str) -> str:
    """Spell out what a terminal would obey or hide, such as an escape character in a file name."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
