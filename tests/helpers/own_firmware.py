"""Firmware as users bring it."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from sca_lab.targets.platforms import build, read_manifest
from sca_lab.targets.target import MaskKeys

MASKS = MaskKeys.of(1, "test")
HEADERS = "#include <stdint.h>\n#include <string.h>\n"


def gcc(*arguments):
    if not shutil.which("arm-none-eabi-gcc"):
        pytest.skip("arm-none-eabi-gcc is not on PATH")
    subprocess.run(["arm-none-eabi-gcc", *arguments], check=True, capture_output=True)


def manifest(code=None, **settings):
    if code:
        Path("own.c").write_text(HEADERS + code)
    usual = {"name": "own", "entry": "run", **({"shares": 2} if "elf" in settings else {"sources": "own.c"})}
    Path("own.yaml").write_text(yaml.safe_dump(usual | settings, sort_keys=False))
    return "own.yaml"


def built(code=None, shares=2, **settings):
    return build(read_manifest(Path(manifest(code, **settings))), shares)


def texts(size, count=70):
    return np.random.default_rng(size).integers(0, 256, (count, size), np.uint8)


def answers(firmware, plaintext, masks=MASKS):
    return firmware.encrypt(range(len(plaintext)), {"plaintext": plaintext}, masks)
