"""What preprocessing takes out of the traces can itself be leakage: their timing, or that some are gone."""

from typing import Any

import numpy as np

from sca_lab.stats.summary import number
from sca_lab.support.threads import split
from sca_lab.traces.preprocessing import Preprocessed
from sca_lab.tvla.groups import Grouping
from sca_lab.tvla.rule import largest
from sca_lab.tvla.ttest import TTest

_ROWS = 1 << 14


def difference(test: TTest, threshold: float) -> dict[str, Any]:
    peak = largest(test.t_or_nan())
    return {"max_abs_t": number(peak), "differs": bool(peak > threshold)}


def rejections(source: Preprocessed, grouping: Grouping, threshold: float) -> dict[str, Any] | None:
    """How many traces of each group were rejected, and whether their shares differ by more than chance."""
    if not (source.census and source.steps.settings.reject):
        return None
    test, counts, rejected = TTest(1), np.zeros(2, int), source.census.rejected
    for rows in split(range(source.whole.n_traces), max(source.batch_traces, _ROWS)):
        groups = grouping.of(source.whole.read(rows, range(0), grouping.fields))
        gone = rejected[rows.start : rows.stop]
        test.update(gone[:, None].view(np.uint8), groups)
        counts += np.bincount(groups[gone], minlength=2)
    return {"by_group": counts.tolist(), **difference(test, threshold)}
