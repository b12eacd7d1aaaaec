"""The `sca-lab` command. Each subcommand imports what it needs, so that help is instant."""

import click

from sca_lab import __version__
from sca_lab.cli import analyses, campaigns, projects, stores, targets
from sca_lab.cli.common import Lab

COMMANDS = (
    projects.init,
    *(campaigns.run, campaigns.check, campaigns.acquire, campaigns.analyze, campaigns.report),
    campaigns.compare,
    *(stores.import_, stores.export, stores.info, stores.verify),
    *(analyses.tvla, analyses.snr, analyses.cpa),
    *(targets.targets, targets.kat, targets.build, targets.cost),
)


@click.group(
    "sca-lab", cls=Lab, commands=list(COMMANDS), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="sca-lab")
def main() -> None:
    """Side-channel evaluation of masked implementations. Start with: sca-lab run quickstart

    \b
    Exit codes: 0 finished, 1 failed or invalid, 2 bad input;
    with --gate, 3 leakage and 4 inconclusive.
    """
