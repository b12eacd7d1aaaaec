"""Finding and exploiting leakage: SNR, CPA, and the profiled attack with its key rank."""

from sca_lab.sasca.attack import profiled_attack
from sca_lab.sasca.cpa import correlation_attack
from sca_lab.sasca.lda import Lda
from sca_lab.sasca.rank import key_rank
from sca_lab.sasca.snr import Snr, survey

__all__ = ["Lda", "Snr", "correlation_attack", "key_rank", "profiled_attack", "survey"]
