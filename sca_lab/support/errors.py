"""The exceptions that users see. Each message names a cause and, where there is one, a cure."""

import difflib
from collections.abc import Iterable


class LabError(Exception):
    """The job could not be done."""

    exit_code = 1


class InputError(LabError, ValueError):
    """A campaign, file or argument is wrong."""

    exit_code = 2


class InvalidData(LabError):
    """Traces are damaged or the target gave a wrong output, so nothing may be concluded."""


class InvalidTag(LabError):
    """Authenticated decryption refused its input."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, or lists them when none is near."""
    choices = list(valid)
    if nearest := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is none to choose from."
