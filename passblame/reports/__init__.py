"""Reads a request out of a bug report, as people write them."""

from passblame.reports.merging import Merged, Stated, merge
from passblame.reports.reader import read_commands, read_report
from passblame.reports.report import Commands, Report

__all__ = ["Commands", "Merged", "Report", "Stated", "merge", "read_commands", "read_report"]
