"""The docs' examples run, and the packages keep their order."""

import re
from pathlib import Path

import pytest

from sca_lab.campaign.schema import Campaign
from sca_lab.support import documents
from sca_lab.targets.manifest import Manifest
from sca_lab.targets.rtl.manifest import RtlManifest

ROOT = Path(__file__).resolve().parents[1]


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def test_python_examples(capsys):
    exec("\n".join(examples("commands.md", "python")), {})
    assert capsys.readouterr().out.startswith("leakage ")


@pytest.mark.parametrize(
    ("page", "schema"), [("campaigns.md", Campaign), ("targets.md", Manifest), ("hardware.md", RtlManifest)]
)
def test_yaml_examples(page, schema):
    for text in examples(page, "yaml"):
        document = documents.parse(text, page)
        document.data.setdefault("name", "example")
        assert (Campaign.of(document, ROOT) if schema is Campaign else schema.from_document(document)).name


def test_packages_import_only_from_rows_below():
    table = re.findall(
        r"^\| ((?:`\w+`,? )+)\|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
    )
    rows = {name: row for row, names in enumerate(table) for name in re.findall(r"\w+", names)}
    for file in (ROOT / "sca_lab").glob("*/**/*.py"):
        package = file.relative_to(ROOT).parts[1]
        imported = set(re.findall(r"(?:from|import) sca_lab(?:\.| import )([a-z]+)", file.read_text("utf-8")))
        assert all(rows[other] > rows[package] for other in imported - {package}), file
