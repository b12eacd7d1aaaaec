"""What people call their arrays."""

import re
from pathlib import PurePosixPath

USUAL = {
    "traces": ("traces", "trace", "samples", "waves", "waveforms"),
    "plaintext": ("plaintext", "plaintexts", "plain_text", "plain", "textin", "input", "inputs", "pt"),
    "ciphertext": ("ciphertext", "ciphertexts", "cipher_text", "textout", "output", "outputs", "ct"),
    "key": ("key", "keys", "keylist"),
    "group": ("group", "groups"),
}
BYTE_FIELDS = ("plaintext", "ciphertext", "key")
INPUT_FIELDS = (*BYTE_FIELDS, "tweak", "nonce", "ad")

_STEMS = {
    "traces": "trace|sample|wave|waveform|powertrace|emtrace|power|leakage",
    "plaintext": "plaintext|plain|ptext|ptxt|ptx|pt|textin|input",
    "ciphertext": "ciphertext|cipher|ctext|ctxt|ctx|ct|textout|output",
    "key": "key|knownkey",
    "group": "group",
}


def field_name(array_name: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "_", PurePosixPath(array_name).name.lower())


def meaning(array_name: str) -> str | None:
    """The field that a name stands for, however it is spelt.

    >>> [meaning(name) for name in ("meta/pText", "trace_array", "Known Keys", "round_key")]
    ['plaintext', 'traces', 'key', None]
    """
    plain = re.sub(r"[_-]", "", field_name(array_name))
    matches = (
        field for field, stems in _STEMS.items() if re.fullmatch(f"({stems})s?(array|list|bytes|hex)?", plain)
    )
    return next(matches, None)
