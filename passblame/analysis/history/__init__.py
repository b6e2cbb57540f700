"""The same failure on other releases, and under other flags."""

from passblame.analysis.history.judging import Judge
from passblame.analysis.history.releases import find_releases
from passblame.analysis.history.workarounds import find_workarounds

__all__ = ["Judge", "find_releases", "find_workarounds"]
