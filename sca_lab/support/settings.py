"""The base of every schema, the value types that they share, and their error messages."""

import re
from decimal import Decimal
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from sca_lab.support.documents import Document, canonical
from sca_lab.support.errors import InputError, suggest

_COUNT = re.compile(r"(\d+(?:\.\d+)?(?:e\+?\d{1,2})?) ?([kmg]?)", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}(?:[ ,']\d{3})+")
_EXPECTED = {
    "int": "a whole number",
    "float": "a number such as 2.5",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text",
    "list": "a list such as [a, b]",
    "tuple": "a list such as [a, b]",
    "dict": "a section of 'key: value' lines",
    "model": "a section of 'key: value' lines",
}


def parse_count(value: Any) -> Any:
    """
    >>> [parse_count(text) for text in ("20_000", "1.5k", "10M", "1e6", "100,000")]
    [20000, 1500, 10000000, 1000000, 100000]
    """
    if not isinstance(value, str):
        return value
    text = re.sub(r"\D", "", value) if _GROUPED.fullmatch(value) else value.strip().replace("_", "")
    if re.fullmatch(r"\d{1,3}\.\d{3}", text):
        raise ValueError(f"'{value}' could have a decimal point or a thousands separator. Write digits only.")
    if found := _COUNT.fullmatch(text):
        count = Decimal(found[1]) * 1000 ** " kmg".index(found[2].lower() or " ")
        if count == int(count):
            return int(count)
    raise ValueError(f"expected a count such as 20000, 100k or 10M, but found '{value}'.")


def parse_hex(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return bytes.fromhex(re.sub(r"\b0x|[\s:_,-]", "", value.lower()))
    except ValueError:
        raise ValueError(f"expected bytes in hex, two digits each, but found '{value}'.") from None


def _parse_address(value: Any) -> Any:
    return int(value, 16) if isinstance(value, str) and re.fullmatch(r"0x[\da-f]+", value.lower()) else value


def parse_span(value: Any) -> Any:
    """Samples from START up to, but without, STOP.

    >>> parse_span("100:2k"), parse_span(["0", "50"])
    (range(100, 2000), range(0, 50))
    """
    ends = value.split(":") if isinstance(value, str) else value
    if isinstance(ends, list | tuple) and len(ends) == 2 and all(isinstance(end, str | int) for end in ends):
        value = range(parse_count(ends[0]), parse_count(ends[1]))
    if not (isinstance(value, range) and value):
        raise ValueError(f"expected START:STOP with START below STOP, such as 100:600, but found '{value}'.")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Count = Annotated[int, BeforeValidator(parse_count)]
Hex = Annotated[bytes, BeforeValidator(parse_hex), PlainSerializer(bytes.hex)]
Address = Annotated[int, BeforeValidator(_parse_address)]
Span = Annotated[range, PlainValidator(parse_span), PlainSerializer(lambda span: f"{span.start}:{span.stop}")]
OneOrMany = BeforeValidator(_as_list)


def bare(setting: str) -> Any:
    """For a section that may be written as the value of that one setting."""

    def expand(_: Any, given: Any, validate: Any) -> Any:
        return validate({setting: given} if isinstance(given, str | int) else given)

    as_validator: Any = model_validator(mode="wrap")
    return as_validator(classmethod(expand))


def _choices(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for inner in get_args(annotation) for choice in _choices(inner))


def _is_section(annotation: Any) -> bool:
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return any(
        get_origin(option) is None and isinstance(option, type) and issubclass(option, BaseModel)
        for option in options
    )


class Settings(BaseModel):
    """A section of a campaign or manifest. An empty section or setting takes its defaults."""

    model_config = ConfigDict(
        frozen=True, arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict | None):
            return given
        tidy: dict[str, Any] = {}
        for key, value in (given or {}).items():
            name = canonical(str(key))
            if name not in cls.model_fields or name in tidy:
                problem = "is given twice. Keep one." if name in tidy else "is not a setting here."
                advice = "" if name in tidy else " " + suggest(name, cls.model_fields)
                if name.isdecimal():
                    advice = " Inside braces a comma starts a new setting: write 20_000 or 2.5."
                raise PydanticCustomError(
                    "key", "'{key}' {problem}", {"key": key, "problem": problem + advice}
                )
            choices = _choices(cls.model_fields[name].annotation)
            spelled = [
                choice
                for choice in choices
                if isinstance(value, str) and canonical(choice) == canonical(value)
            ]
            tidy[name] = spelled[0] if spelled else value
        sections = {name for name in tidy if _is_section(cls.model_fields[name].annotation)}
        return {
            name: {} if value is None else value
            for name, value in tidy.items()
            if value is not None or name in sections
        }

    @staticmethod
    def switched(given: Any) -> Any:
        """A section may be written as `true`, for its defaults, or as `false`."""
        word = str(given).lower() if isinstance(given, str | bool) else None
        return {} if word in ("true", "yes", "on") else None if word in ("false", "no", "off") else given

    @classmethod
    def from_document(cls, document: Document) -> Self:
        try:
            return cls.model_validate(document.data)
        except ValidationError as error:
            raise InputError(
                "\n".join(str(_explain(document, details)) for details in error.errors()[:5])
            ) from None

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        return cls.from_document(
            Document("Bad option", {k: v for k, v in arguments.items() if v is not None})
        )


def _explain(document: Document, details: ErrorDetails) -> InputError:
    path, kind, context = details["loc"], details["type"], details.get("ctx", {})
    found = f"found '{details['input']}'" if isinstance(details["input"], str) else "found something else"
    if kind == "key":
        return document.error((*path, context["key"]), details["msg"])
    if kind == "missing":
        return document.error(path, "is missing. Add it.")
    if kind == "value_error":
        return document.error(path, str(context["error"]))
    if kind == "literal_error":
        choices = re.findall(r"'(.*?)'", context["expected"])
        return document.error(
            path, f"{found}, which is not a choice. {suggest(str(details['input']), choices)}"
        )
    if (prefix := kind.split("_")[0]) in _EXPECTED and kind.endswith(("type", "parsing", "float", "number")):
        return document.error(path, f"expected {_EXPECTED[prefix]}, but {found}.")
    wanted = details["msg"].replace("Input should", "must").replace("less than or equal to", "at most")
    return document.error(path, f"{wanted.replace('greater than or equal to', 'at least')}, but {found}.")
