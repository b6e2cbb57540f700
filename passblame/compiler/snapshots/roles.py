"""The few passes that give a pipeline its structure, under their names in all releases."""

import re

COPY_ON_WRITE = "iree-stream-materialize-copy-on-write"
"""Tied operands are plain values before it, and updates in place after it."""

DUMP_PHASE = "iree-util-dump-module"
"""Ends each phase when `--dump-compilation-phases-to` is given."""

CONSTANT_EVALUATOR = "iree-consteval-jit-globals"
INLINER = "inline"
OPAQUE = (INLINER, CONSTANT_EVALUATOR)
"""The passes that these run see half-finished IR, or another program. They are not steps."""

_WRAPPER = re.compile(
    r"iree-(op-pipeline-adaptor|util-fixed-point-iterator|auto-input-conversion"
    r"|hal-(configure|translate|link|serialize)-(all-)?executables|hal-link-target-executables"
    r"|hal-\w+-target-executable-variants|\w+-lower-executable-target(-pass)?)"
)


def is_wrapper(pass_name: str) -> bool:
    """Whether all that the pass does is to run other passes."""
    return _WRAPPER.fullmatch(pass_name) is not None


def ends_variant(pass_name: str) -> bool:
    """Whether the pass wraps a backend's whole pipeline for one variant of an executable."""
    return pass_name.endswith("-target-executable-variants")
