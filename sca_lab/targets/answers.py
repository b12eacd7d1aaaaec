"""Putting inputs with known answers to a reference model or a built target."""

from typing import Any

import numpy as np

from sca_lab import ciphers
from sca_lab.ciphers.bits import Bytes, Fields
from sca_lab.support.errors import InvalidData
from sca_lab.support.philox import random_bytes, stream_key
from sca_lab.targets.target import MaskKeys, Target

_MASKINGS = 8  # each input runs under this many different masks
_TRIALS = 256
_MASKS = MaskKeys.of(0, "kat")
# Places in a tag, and the bit that is changed there.
_FORGERIES = ((0, 0x80), (-1, 0x01))


class Model:
    """The three questions that vectors put, here to the reference model."""

    maskings = 1
    variant: str | None = None

    def encrypt(self, cipher: ciphers.Cipher, rows: Fields) -> Bytes:
        return np.asarray(cipher.encrypt(*cipher.inputs_in(rows)))

    def decrypt(self, cipher: ciphers.Cipher, rows: Fields) -> tuple[Bytes, np.ndarray] | None:
        """What comes out, and how much of it counts; −1 for a refusal. None if it cannot decrypt."""
        if "plaintext" not in rows:
            return None
        arguments = cipher.inputs_in({**rows, "plaintext": rows["ciphertext"]})
        if isinstance(cipher, ciphers.Mode):
            return cipher.open(*arguments)
        return cipher.decrypt(*arguments), np.full(len(rows["key"]), cipher.block_bytes)

    def permute(self, cipher: Any, rows: Fields, name: str) -> Bytes:
        return np.asarray(cipher.permute(rows["ciphertext"], name))


class Built(Model):
    maskings = _MASKINGS

    def __init__(self, target: Any) -> None:
        self._target, self.variant = target, target.variant
        self._is_firmware = target.manifest.platform != "rtl"

    def _run(self, operation: str, cipher: ciphers.Cipher, rows: Fields) -> tuple[Bytes, np.ndarray]:
        count, size = rows["ciphertext"].shape
        response = self._target.doing(operation, cipher, size).run(range(count), rows, _MASKS, to_end=True)
        return response.output, response.lengths

    def encrypt(self, cipher: ciphers.Cipher, rows: Fields) -> Bytes:
        if not self._is_firmware:
            return np.asarray(self._target.encrypt(range(_count(rows)), rows, _MASKS))
        output, lengths = self._run("encrypt", cipher, rows)
        return output if (lengths == output.shape[1]).all() else output[:, :0]

    def decrypt(self, cipher: ciphers.Cipher, rows: Fields) -> tuple[Bytes, np.ndarray] | None:
        decrypts = self._is_firmware and "decrypt" in self._target.manifest.operations
        return self._run("decrypt", cipher, rows) if decrypts else None

    def permute(self, cipher: Any, rows: Fields, name: str) -> Bytes:
        if self._is_firmware:
            return self._run(name, cipher, rows)[0]
        states = rows["ciphertext"]
        core = self._target if name == "p1" else self._target.permuting(name)
        return np.asarray(core.encrypt(range(len(states)), {"state": states}, _MASKS))

    def instructions(self, rows: Fields) -> np.ndarray:
        return np.asarray(self._target.run(range(len(rows["key"])), rows, _MASKS).execution.lengths)


def _count(rows: Fields) -> int:
    return len(next(iter(rows.values())))


def equal_rows(answers: Bytes, expected: Bytes) -> np.ndarray:
    if answers.shape != expected.shape:
        return np.zeros(len(expected), bool)
    return np.asarray((answers == expected).all(axis=1))


def _forged(cipher: ciphers.Cipher, rows: Fields) -> list[Fields]:
    forgeries: list[Fields] = []
    for at, bit in _FORGERIES if 0 < cipher.tag_bytes <= rows["ciphertext"].shape[1] else ():
        ciphertext = np.array(rows["ciphertext"])
        ciphertext[:, -cipher.tag_bytes :][:, at] ^= bit
        forgeries.append({**rows, "ciphertext": ciphertext})
    return forgeries


def decrypts(subject: Model, cipher: ciphers.Cipher, rows: Fields) -> np.ndarray:
    """With one bit of its tag changed, each must also be refused, and leave only zeros or the ciphertext."""
    (count, size), parts = rows["plaintext"].shape, [rows, *_forged(cipher, rows)]
    tries = {name: np.vstack([part[name] for part in parts]) for name in rows}
    if (answer := subject.decrypt(cipher, tries)) is None:
        return np.ones(count, bool)
    output, lengths = answer
    withheld = ~output.any(axis=1) | equal_rows(output, tries["ciphertext"][:, : output.shape[1]])
    refused = (withheld & (lengths < 0)).reshape(len(parts), count)[1:].all(axis=0)
    return equal_rows(output[:count, :size], rows["plaintext"]) & (lengths[:count] == size) & refused


def random_inputs(cipher: ciphers.Cipher, count: int) -> dict[str, Bytes]:
    return {
        name: cipher.as_bytes(
            cipher.numbers(random_bytes(stream_key(0, "answers", name), range(count), size))
        )
        for name, size in cipher.input_sizes.items()
    }


def _check_vectors(target: Target[Any]) -> None:
    manifest, sizes = target.manifest, target.cipher.input_sizes
    for number, vector in enumerate(manifest.vectors):
        given = {name: value for name, value in vector if value is not None}
        if given.keys() != {*sizes, "output"}:
            raise manifest.error(("vectors", number), f"must have exactly: {', '.join(sizes)} and output.")
        with manifest.blaming("vectors", number):
            rows = target.cipher.rows({name: given[name] for name in sizes} | {"ciphertext": vector.output})
        rows = {name: row.repeat(_MASKINGS, axis=0) for name, row in rows.items()}
        answers = target.encrypt(range(_MASKINGS), rows, _MASKS)
        if not (right := equal_rows(answers, rows["ciphertext"])).all():
            raise InvalidData(
                f"For vector {number + 1}, {manifest.name} gives {answers[right.argmin()].tobytes().hex()}, "
                f"not {vector.output.hex()}. Fix it, or its manifest's layouts and byte order."
            )


def _check_unmodelled(target: Target[Any]) -> None:
    """A wrong manifest must not pass for code that does not leak."""
    cipher, name, traces = target.cipher, target.manifest.name, range(_TRIALS)
    rows = random_inputs(cipher, _TRIALS)
    answers = target.encrypt(traces, rows, _MASKS)
    if not np.array_equal(answers, cipher.encrypt(*cipher.inputs_in(rows))):
        raise InvalidData(
            f"The output of {name} changes with the masks. Check the share count, and where the manifest "
            "puts the shares of each input and of the output."
        )
    for each in rows:
        if np.array_equal(
            answers, target.encrypt(traces, rows | {each: np.roll(rows[each], 1, axis=0)}, _MASKS)
        ):
            raise InvalidData(
                f"The output of {name} does not depend on its {each}, so a test would show nothing. Check "
                "where the manifest puts that input, and where it reads the output."
            )


def needs_checking(target: Target[Any]) -> bool:
    """Whether `check_target` tries anything that a campaign's own traces do not."""
    manifest = target.manifest
    return bool(manifest.vectors) or not manifest.reference or target.cipher.public_inputs != ("plaintext",)


def check_target(target: Target[Any]) -> None:
    """A campaign holds nonces and tweaks still, and decrypts only what is valid. So this tries the rest."""
    cipher, name, subject = target.cipher, target.manifest.name, Built(target)
    if not target.manifest.reference:
        _check_unmodelled(target)
    if target.operation == "encrypt":
        _check_vectors(target)
    rows = random_inputs(cipher, _MASKINGS)
    rows["ciphertext"] = cipher.encrypt(*cipher.inputs_in(rows))
    cure = "Fix it, or its manifest."
    if target.operation == "encrypt":
        if not equal_rows(subject.encrypt(cipher, rows), rows["ciphertext"]).all():
            raise InvalidData(
                f"With all its inputs random, {name} does not answer as {cipher.name} does. {cure}"
            )
        return
    if not decrypts(subject, cipher, rows).all():
        forging = ", or does not refuse a changed tag and withhold the plaintext" * bool(cipher.tag_bytes)
        raise InvalidData(
            f"With all its inputs random, {name} does not decrypt as {cipher.name} does{forging}. {cure}"
        )
    times = [subject.instructions(forgery) for forgery in _forged(cipher, rows)]
    if times and not np.array_equal(times[0], times[1]):
        raise InvalidData(
            f"The time that {name} takes to refuse a tag depends on where it is wrong, which lets a forger "
            "find the right one. Compare all of it, without an early exit."
        )
