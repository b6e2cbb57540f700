"""A read-only view of MLIR, through the bindings of the release that wrote it.

Only children import this package: one release's bindings cannot parse another's IR, and any of
them can crash.
"""

from passblame.semantics.ir.nodes import Block, Module, Op, ParseError, ValueId

__all__ = ["Block", "Module", "Op", "ParseError", "ValueId"]
