"""Finds the ops, buffers and annotations that a compile failure is about. It evaluates nothing."""

from collections.abc import Callable
from typing import Any

from passblame.model import constructs
from passblame.semantics.constructs import amounts, directives, excerpts, ops, sources
from passblame.semantics.session import Session

ANSWERS: dict[type, Callable[[Session, Any], object]] = {
    constructs.Excerpt: excerpts.excerpt,
    constructs.FindAnnotation: directives.find_annotation,
    constructs.FindCaller: sources.find_caller,
    constructs.FindForerunner: ops.find_forerunner,
    constructs.FindKernel: ops.find_kernel,
    constructs.FindMention: ops.find_mention,
    constructs.FindOp: ops.find_op,
    constructs.FindSource: sources.find_source,
    constructs.ListAnnotations: directives.list_annotations,
    constructs.ListOps: ops.list_ops,
    constructs.Measure: amounts.measure,
    constructs.Strip: directives.strip,
    constructs.Verify: ops.verify,
}
