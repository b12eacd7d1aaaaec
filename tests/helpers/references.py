"""The statistics, straight from their definitions, in float64."""

import numpy as np
from scipy import stats


def welch(first, second):
    return stats.ttest_ind(first, second, equal_var=False).statistic


def t_values(traces, groups, order):
    def prepared(rows):
        centred = rows - rows.mean(axis=0)
        return rows if order == 1 else centred**2 if order == 2 else (centred / rows.std(axis=0)) ** order

    return welch(*(prepared(traces[groups == group].astype(np.float64)) for group in (0, 1)))


def pair_t_values(traces, groups):
    centred = [
        rows - rows.mean(axis=0) for rows in (traces[groups == group].astype(np.float64) for group in (0, 1))
    ]
    return welch(*(rows[:, :, None] * rows[:, None, :] for rows in centred))


def snr(traces, labels):
    traces = traces.astype(np.float64)
    class_means = np.empty_like(traces)
    for label in np.unique(labels):
        class_means[labels == label] = traces[labels == label].mean(axis=0)
    return class_means.var(axis=0) / (traces - class_means).var(axis=0)
