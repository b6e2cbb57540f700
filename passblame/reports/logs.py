"""Long logs. Their two ends say what went wrong, and reading all between would take minutes."""

import re
from collections.abc import Container
from itertools import groupby, islice

from passblame.reports.page import Page

_EACH_END = 1000
_MOST_TELLING = 500
_TELLING = re.compile(r"--iree-|iree(?![/.:]).{0,60}?\d\.\d")


def passed_over(page: Page, taken: Container[int]) -> set[int]:
    """The middle of each long stretch of text, less the lines that name a release or a flag.

    `taken` holds the lines of modules and commands, which are found wherever they stand.
    """
    middles: set[int] = set()
    stretches = groupby(range(len(page.lines)), lambda line: line in taken or page.blocks[line])
    for key, stretch in stretches:
        if key is not True:
            middle = list(stretch)[_EACH_END:-_EACH_END]
            telling = (line for line in middle if _TELLING.search(page.lines[line].lower()))
            middles.update(middle)
            middles.difference_update(islice(telling, _MOST_TELLING))
    return middles
