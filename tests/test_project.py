"""The docs' examples run, and the packages keep their order."""

import re
from pathlib import Path

from sca_lab.campaign.schema import Campaign
from sca_lab.support import documents
from sca_lab.targets.firmware_manifest import Manifest

ROOT = Path(__file__).resolve().parents[1]


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def test_python_examples(capsys):
    exec("\n".join(examples("commands.md", "python")), {})
    assert capsys.readouterr().out.startswith("leakage ")


def test_campaign_examples():
    for text in examples("campaigns.md", "yaml"):
        document = documents.parse(text, "campaigns.md")
        document.data.setdefault("name", "example")
        assert Campaign.of(document, ROOT).name


def test_the_firmware_manual_has_valid_examples_and_every_setting():
    whole, *parts = (documents.parse(text, "page").data for text in examples("own-firmware.md", "yaml"))
    for part in ({}, *parts):
        assert Manifest.model_validate(whole | part).entry == "aes"
    words = set(re.findall(r"\w+", (ROOT / "docs/own-firmware.md").read_text("utf-8")))
    schema = Manifest.model_json_schema()
    assert {name for part in (schema, *schema["$defs"].values()) for name in part["properties"]} <= words


def test_links_between_pages():
    for page in (
        ROOT / "README.md",
        ROOT / "CHANGELOG.md",
        ROOT / "reports/README.md",
        *ROOT.glob("docs/*.md"),
    ):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            linked = page.parent / (file or page.name)
            assert linked.exists(), (page.name, file)
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8")) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                page.name
            )


def test_packages_import_only_from_rows_below():
    table = re.findall(
        r"^\| ((?:`\w+`,? )+)\|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
    )
    rows = {name: row for row, names in enumerate(table) for name in re.findall(r"\w+", names)}
    for file in (ROOT / "sca_lab").glob("*/**/*.py"):
        package = file.relative_to(ROOT).parts[1]
        imported = set(re.findall(r"(?:from|import) sca_lab(?:\.| import )([a-z]+)", file.read_text("utf-8")))
        assert all(rows[other] > rows[package] for other in imported - {package}), file
