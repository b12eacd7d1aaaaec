"""Copies of the shipped designs with a fault put in, and campaigns on them."""

import re
import shutil
from pathlib import Path

import yaml

import sca_lab
from sca_lab.support.files import shipped
from sca_lab.targets.platforms import in_tree

SQUARE, HPC3 = "f127_square.v", "hpc3_and.v"
# Each is a design, and (file, old, new) for every edit. "target.yaml" is the manifest.
FAULTS = {
    "reused random bit": ("and-gadget", [(HPC3, "random[2*`PAIR(i, j)+1]", "r")]),
    "reused random word": ("small-psquare-1", [(SQUARE, "random[7*i+:7]", "random[6:0]")]),
    # The blinding happens after the register in place of before it, so it races with the product.
    "removed register": (
        "small-psquare-1",
        [
            (
                SQUARE,
                "f127_multiply_add product (blinded_held, a0_held, own0_held, b[6:0]);",
                "reg [13:0] terms; wire [6:0] racing;\n"
                "always @(posedge clk) terms <= {`TWICE(a[13:7]), r[0]};\n"
                "f127_sum late (terms, racing);\n"
                "f127_multiply_add product (racing, a0_held, own0_held, b[6:0]);",
            )
        ],
    ),
    "random words in 0..126": ("small-psquare-1", [("target.yaml", "zero_code: 127", "zero_code: 0")]),
    "crossed outputs": (
        "small-psquare-1",
        [
            (SQUARE, "own0_held, b[6:0]);", "own0_held, b[13:7]);"),
            (SQUARE, "b[13:7] = own1_held", "b[6:0] = own1_held"),
        ],
    ),
}


def edited_design(cipher, edits=(), folder=Path("mine")):
    """Returns the copy's manifest. An edited gadget joins its sources, and so replaces the library's."""
    original, manifest = in_tree("rtl")[cipher], folder / "target.yaml"
    shutil.copytree(original.parent, folder, dirs_exist_ok=True)
    shutil.copy(original, manifest)
    for name, old, new in edits:
        if not (folder / name).exists():
            shutil.copy(shipped("bitstreams") / "gadgets" / name, folder)
            listed, count = re.subn(r"sources:\s*\[", f"sources: [{name}, ", manifest.read_text())
            assert count == 1
            manifest.write_text(listed)
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
    return str(manifest.absolute())


def screen(traces, scope=None, dataset=None, tvla=None, folder=Path(), **target):
    """Runs a streamed fixed-vs-random campaign in a new run folder."""
    settings = {
        "target": {"platform": "rtl", **target},
        "scope": scope or {},
        "datasets": {
            "fixed-vs-random": {"traces": traces, "vary": "text", "store": False, **(dataset or {})}
        },
        "analyses": {"tvla": tvla or {}},
        "controls": {"traces": 2000},
    }
    (folder / "c.yaml").write_text(yaml.safe_dump(settings))
    return sca_lab.analyze(folder / "c.yaml", folder / f"run-{len(list(folder.glob('run-*')))}")
