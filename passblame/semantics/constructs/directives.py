"""Finds and removes the layouts and configurations that one pass writes for a later one."""

from collections.abc import Iterator

from passblame.model import constructs
from passblame.model.constructs import Annotation, Directive, OpSeen
from passblame.semantics.constructs.listing import Listing, Node
from passblame.semantics.ir import Module
from passblame.semantics.session import Session

# This op exists only to carry its layout. On others, `layout` is that of the bindings.
_LAYOUT_OP = "iree_vector_ext.to_layout"


def _annotations(node: Node) -> Iterator[Annotation]:
    for directive in Directive:
        applies = directive is not Directive.LAYOUT or node.op.name == _LAYOUT_OP
        if applies and (value := node.op.text(directive.value)):
            yield Annotation(directive, value, node.seen)


def list_annotations(session: Session, question: constructs.ListAnnotations) -> list[Annotation]:
    listing = Listing.of(session, question.path)
    functions = listing.functions(question.scope, question.function)
    return [found for f in functions for node in listing.inside(f) for found in _annotations(node)]


def find_annotation(session: Session, question: constructs.FindAnnotation) -> OpSeen | None:
    """Passes adjust a value as they tile or transpose its op, and the first writer chose it."""
    listing, sought = Listing.of(session, question.path), question.annotation
    for function in listing.functions((), sought.op.holder.function):
        own = function.op.symbol == sought.op.holder.function
        for node in listing.inside(function):
            if _is_set_by_hand(node, sought):
                return node.seen
            for found in _annotations(node):
                akin = own and _kind_of(found) == _kind_of(sought)
                if found.directive is sought.directive and (akin or found.value == sought.value):
                    return node.seen
    return None


def _is_set_by_hand(node: Node, sought: Annotation) -> bool:
    """The reporter, or a tuning spec, gives an op both its configurations in one attribute."""
    given = node.op.text("compilation_info")
    if given is None or sought.directive not in (Directive.TILES, Directive.PIPELINE):
        return False
    return node.place == sought.op.key.location or sought.value.partition("<")[2] in given


def _kind_of(annotation: Annotation) -> str:
    """Such as `[#gpu.thread`: a mapping to threads is no earlier form of one to workgroups."""
    return annotation.value.partition("<")[0] if annotation.directive is Directive.MAPPING else ""


def strip(session: Session, question: constructs.Strip) -> bool:
    # A module of its own, since those of the session must stay as their files are.
    module = Module.load(question.path)
    unwanted = {(found.directive, found.value) for found in question.annotations}
    doomed = [
        (node.op.raw, found.directive)
        for node in Listing(module).nodes
        for found in _annotations(node)
        if (found.directive, found.value) in unwanted
    ]
    for raw, directive in doomed:
        if directive is Directive.LAYOUT:
            raw.results[0].replace_all_uses_with(raw.operands[0])
            raw.erase()
        else:
            del raw.attributes[directive.value]
    question.to.write_text(
        module.top.raw.get_asm(print_generic_op_form=True, enable_debug_info=True)
    )
    return bool(doomed)
