"""Campaigns and firmware to test with."""

from pathlib import Path

import yaml

import sca_lab
from sca_lab.support.files import shipped


def write(**settings):
    Path("c.yaml").write_text(yaml.safe_dump(settings))
    return "c.yaml"


def detection(
    traces=4000, window="first-round", tvla=None, dataset=None, scope=None, controls=None, out=None, **target
):
    """Runs a streamed fixed-vs-random campaign."""
    target = {"window": window, **({} if "manifest" in target else {"cipher": "pyjamask-128"}), **target}
    datasets = {"fixed-vs-random": {"traces": traces, "store": False, **(dataset or {})}}
    file = write(
        target=target,
        scope=scope or {},
        datasets=datasets,
        analyses={"tvla": tvla or {}},
        controls={"traces": 2000, **(controls or {})},
    )
    return sca_lab.analyze(file, out)


def edited_pyjamask(*replacements):
    """A copy of the firmware with (old, new) text replaced; returns its manifest."""
    source = (shipped("firmware") / "pyjamask/pyjamask.c").read_text()
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new)
    Path("mine").mkdir(exist_ok=True)
    Path("mine/pyjamask.c").write_text(source)
    Path("mine/target.yaml").write_text((shipped("firmware") / "pyjamask/pyjamask-128.yaml").read_text())
    return "mine/target.yaml"
