"""Leakage detection: Welch's t-test at orders 1 to 4 and over pairs of samples, and its decision rule."""

from sca_lab.tvla.assessment import Assessment, assess
from sca_lab.tvla.settings import TvlaSettings
from sca_lab.tvla.ttest import PairTTest, TTest

__all__ = ["Assessment", "PairTTest", "TTest", "TvlaSettings", "assess"]
