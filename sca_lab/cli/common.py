"""What all commands share: errors without tracebacks, and `--json`."""

import logging
import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from sca_lab.support import progress
from sca_lab.support.errors import InputError, LabError

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
field_option = click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME=WHERE",
    help="Where the traces or a field are: a file, an array of the source, or columns such as 0:16.",
)


class _Notes(logging.Handler):
    """Says on stderr, once, what was inferred about a file."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            click.echo(note, err=True)


def show_notes(shown: bool) -> None:
    logger = logging.getLogger("sca_lab")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_Notes()] if shown else [], False


class Lab(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, context: click.Context) -> Any:
        progress.shown.set(True)
        show_notes(True)
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        try:
            return super().invoke(context)
        except LabError as error:
            message, code = f"Error: {error}", error.exit_code
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f" ({error.filename})" if error.filename else ""
            message, code = f"Error: {error.strerror or error}{place}. Fix that and run the command again.", 1
        except MemoryError:
            message, code = (
                "Error: out of memory. Use a shorter window, or fewer threads (SCA_LAB_THREADS).",
                1,
            )
        except KeyboardInterrupt:
            message, code = "Interrupted. Run the same command again to resume.", 130
        click.echo(message, err=True)
        context.exit(code)


def show(result: Any, as_json: bool, lines: Callable[[Any], Iterable[str]]) -> None:
    from sca_lab.support.files import json_text

    click.echo(json_text(result).rstrip() if as_json else "\n".join(lines(result)))


def parse_fields(assignments: Iterable[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for assignment in assignments:
        name, _, place = (part.strip() for part in assignment.partition("="))
        if not (name and place) or name.lower() in fields:
            raise InputError(
                f"--field {assignment}: expected each field once, as NAME=WHERE, such as plaintext=0:16."
            )
        fields[name.lower()] = place
    return fields
