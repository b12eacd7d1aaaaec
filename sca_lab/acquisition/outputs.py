"""Checking what a target answered against the reference model."""

import numpy as np

from sca_lab.ciphers import Cipher, Mode
from sca_lab.ciphers.bits import Fields
from sca_lab.ciphers.unmodelled import Unmodelled
from sca_lab.support.errors import InvalidData
from sca_lab.traces.batch import TraceSource


def check_outputs(cipher: Cipher, fields: Fields, dataset: str, first_trace: int, cure: str) -> None:
    expected = cipher.encrypt(*cipher.inputs_in(fields))
    answers = fields["ciphertext"]
    wrong = (
        np.flatnonzero((expected != answers).any(axis=1)) if expected.shape == answers.shape else np.arange(1)
    )
    if len(wrong):
        name = cipher.public_inputs[0]
        text, answer, right = (rows[wrong[0]].tobytes().hex() for rows in (fields[name], answers, expected))
        raise InvalidData(
            f"Trace {first_trace + wrong[0]} of {dataset} has the output {answer} for "
            f"the {name} {text}, "
            f"but {'under other masks it' if isinstance(cipher, Unmodelled) else cipher.name} gives {right}. "
            f"{cure}"
        )


def check_recorded_outputs(cipher: Cipher, source: TraceSource) -> bool:
    """Check every trace. Returns False if the source lacks the fields for that."""
    if isinstance(cipher, Mode) and cipher.tag_bytes and "ad" in source.fields:
        cipher = cipher.sized(ad_bytes=source.fields["ad"].nbytes)
    names = (*cipher.input_sizes, "ciphertext")
    if not set(names) <= set(source.fields):
        return False
    done = 0
    for fields in source.field_batches(names):
        check_outputs(
            cipher, fields, source.name, done, "Check the cipher, the key, and that the fields are in step."
        )
        done += len(fields["key"])
    return True
