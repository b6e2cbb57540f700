"""The same failure on other releases, and under other flags."""

from passblame.history.judging import Judge
from passblame.history.releases import find_releases
from passblame.history.workarounds import find_workarounds

__all__ = ["Judge", "find_releases", "find_workarounds"]
