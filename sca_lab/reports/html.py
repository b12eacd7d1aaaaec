"""report.html: one file that needs no network and runs no script."""

from pathlib import Path
from typing import Any

from sca_lab.reports import preprocessing, text
from sca_lab.support.files import replacing


def write_page(template: str, results: dict[str, Any], path: Path, **more: Any) -> None:
    import jinja2
    import yaml

    from sca_lab.reports import plots

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("sca_lab.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"count": text.count, "attacked_key": text.attacked_key}
    campaign = yaml.safe_dump(
        results["campaign"], sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
    with plots.styled():
        page = pages.get_template(template).render(
            results, plots=plots, preprocessing=preprocessing, campaign_yaml=campaign, **more
        )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def write_report(results: dict[str, Any], path: Path) -> None:
    write_page("report.html", results, path)
