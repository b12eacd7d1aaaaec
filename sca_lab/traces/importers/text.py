"""Lines of text, and files that are a list of inputs in hex."""

import re
from collections.abc import Iterator
from itertools import chain, compress, count
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from sca_lab.support.errors import InputError
from sca_lab.support.settings import parse_hex
from sca_lab.traces.importers.arrays import Contents, mapped, scratch_file

_LINE_CHARACTERS = 1 << 25
_HEAD_LINES, _HEAD_CHARACTERS = 200, 1 << 20
_BLANK = " \t\r\n\f,;|\"'\xa0\x1a"
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}[,;\t]")
_LABEL = re.compile(r"^[a-z][a-z _]{0,20}[g-z][a-z _]{0,20}[:=]\s*")
_SEPARATORS = re.compile(r"[\s,;:|_\"'\[\]{}-]+")


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_comment(self) -> bool:
        return self.text.startswith("#") and not _SPREADSHEET_ERROR.match(self.text)


def line_error(path: Path, line: Line, problem: str) -> InputError:
    return InputError(f"{path}, line {line.number:,}: {problem}")


def head_and_rest(path: Path) -> tuple[list[Line], Iterator[Line]]:
    """The lines that are not empty: enough of them to tell the layout, and then the others."""
    rest, head, size = _lines(path), [], 0
    for line in rest:
        head.append(line)
        size += len(line.text)
        if len(head) >= (_HEAD_LINES if size < _HEAD_CHARACTERS else 3):
            break
    return head, rest


def _lines(path: Path) -> Iterator[Line]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number in count(1):
            if not (text := file.readline(_LINE_CHARACTERS)):
                return
            line = Line(number, text.rstrip("\n"))
            if "\0" in text:
                raise line_error(path, line, "this is not UTF-8 text. Save the file as that.")
            if len(text) == _LINE_CHARACTERS:
                raise line_error(path, line, "it is longer than 32 MB. Save the traces in a binary format.")
            if text.strip(_BLANK):
                yield line


def _words(line: Line) -> list[str]:
    text = _LABEL.sub("", line.text.strip().lower())
    return [word for word in _SEPARATORS.split(text) if word]


def _is_byte_string(words: list[str]) -> bool:
    """Bytes, words or one long number; two long ones are two columns."""
    sizes = {len(word.removeprefix("0x")) for word in words}
    if len(sizes) != 1 or not all(re.fullmatch(r"(0x)?([0-9a-f]{2})+", word) for word in words):
        return False
    return len(words) == 1 or sizes <= {2, 4, 8}


def read_hex(path: Path) -> Contents | None:
    """None unless most lines are hex."""
    head, rest = head_and_rest(path)
    is_hex = [_is_byte_string(_words(line)) for line in head]
    long = [line for line in head if _is_byte_string(words := _words(line)) and len("".join(words)) >= 16]
    if len(long) == 1 and len(head) < _HEAD_LINES and _LABEL.match(long[0].text.strip().lower()):
        head, is_hex = long, [True]  # `Key: 2b 7e ...` among other notes
    if 2 * sum(is_hex) < len(head) or not head:
        return None
    first = is_hex.index(True)
    words = [word for line in head[first:] for word in _words(line)]
    if len(words[0]) < 16 and not any(re.search("[a-fx]|^0", word) for word in words):
        raise line_error(path, head[first], "these could be hex or decimal. If hex, put 0x before each.")
    for line in head[:first]:  # a damaged input is no title: dropping it would shift all the others
        text = "".join(_words(line))
        if not line.is_comment and len(re.findall("[0-9a-f]", text)) > max(0.75 * len(text), 7):
            first = min(first, head.index(line))
    width = mode(len(parse_hex(" ".join(_words(line)))) for line in compress(head, is_hex))

    def blocks() -> Iterator[bytes]:
        block = bytearray()
        for line in chain(head[first:], rest):
            if line.is_comment:
                continue
            if not _is_byte_string(words := _words(line)) or len(row := parse_hex(" ".join(words))) != width:
                raise line_error(
                    path, line, f"expected {width} bytes in hex, as elsewhere. Correct the line."
                )
            block += row
            if len(block) > 1 << 20:
                yield bytes(block)
                block.clear()
        yield bytes(block)

    file = scratch_file(blocks())
    return Contents({"bytes": mapped(file, 0, (file.tell() // width, width), "u1")})
