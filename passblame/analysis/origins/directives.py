"""A layout or a configuration that a later pass rejects. The proof is a replay without it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from passblame.analysis.origins.inquiry import Account, Inquiry, at
from passblame.analysis.origins.past import Moment, Unmade
from passblame.compiler.snapshots.printed import short
from passblame.compiler.snapshots.rerunning import succeeds
from passblame.model.constructs import (
    Annotation,
    Directive,
    FindAnnotation,
    Holder,
    ListAnnotations,
    Strip,
)
from passblame.sandbox.reader import Reader

_NAMES = {
    Directive.LAYOUT: "vector layout",
    Directive.MAPPING: "mapping",
    Directive.TILES: "lowering_config",
    Directive.PIPELINE: "translation_info",
}
_MOST_PUT_BACK = 16
_VALUE_WIDTH = 300


def rejected_annotation(inquiry: Inquiry) -> Account | None:
    if not inquiry.replayed.faithful:
        return None
    scope, subject = inquiry.step.scope.address, inquiry.subject
    every = inquiry.reader.ask(ListAnnotations(inquiry.given, scope))
    for directive in Directive:
        group = [found for found in every if found.directive is directive]
        # Many passes skip a function that has no pipeline, which says nothing about one op of it.
        if subject and directive is Directive.PIPELINE:
            continue
        if group and _passes_without(inquiry, group):
            return _account(inquiry, _narrowed(inquiry, group))
    return None


def _passes_without(inquiry: Inquiry, annotations: Sequence[Annotation]) -> bool:
    reproducer = inquiry.replayed.reproducer
    stripped = reproducer.with_name("stripped.mlir")
    changed = inquiry.reader.ask(Strip(reproducer, tuple(annotations), stripped))
    return changed and succeeds(inquiry.job, inquiry.replayed, module=stripped)


def _narrowed(inquiry: Inquiry, group: list[Annotation]) -> list[Annotation]:
    """Puts back each value with which the pass still gets through."""
    for value in list(dict.fromkeys(found.value for found in group))[:_MOST_PUT_BACK]:
        rest = [found for found in group if found.value != value]
        group = rest if rest and _passes_without(inquiry, rest) else group
    return group


def _account(inquiry: Inquiry, group: list[Annotation]) -> Account:
    first, name = group[0], _NAMES[group[0].directive]
    several = any(found.value != first.value for found in group)
    made = f"the {name}s, such as {spelled(first)}" if several else f"the {name} {spelled(first)}"
    what, it = (f"the {name}s", "them") if several else (f"the {name}", "it")
    match = inquiry.subject and inquiry.subject[1]
    ops = [*([match.op] if match else []), *(found.op for found in group)]
    written = inquiry.past.written_at(ops[0].key.location, ops[0].holder.location)
    what = made if first.directive is Directive.MAPPING and not several else what
    what += f" for your {at(written)}" if written else ""
    maker = writer_of(inquiry, first)
    verb = "distributes a loop with" if first.directive is Directive.MAPPING else "writes"
    leads = {Unmade.IN_THE_INPUT: f"Your input itself sets {what}", Unmade.UNKNOWN: ""}
    return Account(
        ops=ops,
        caption="The error is about this:" if match else f"The pass rejects this {name}:",
        written=written,
        maker=maker if isinstance(maker, Moment) else None,
        made=made,
        lead=f"{verb} {what}" if isinstance(maker, Moment) else leads[maker],
        brief="distributes a loop" if first.directive is Directive.MAPPING else f"writes a {name}",
        remedy=f"Take the {name} out of your module, or correct it."
        if maker is Unmade.IN_THE_INPUT
        else None,
        explanation=(f"Without {made}, the failing pass gets through. With {it}, it fails.",),
    )


def writer_of(inquiry: Inquiry, found: Annotation, until: Moment | None = None) -> Moment | Unmade:
    return inquiry.past.maker(partial(_holder_of, inquiry.reader, found), until)


def _holder_of(reader: Reader, annotation: Annotation, path: Path) -> Holder | None:
    op = reader.ask(FindAnnotation(path, annotation))
    return op.holder if op else None


def spelled(annotation: Annotation) -> str:
    value = re.sub(r"^#\w+\.(lowering_config|translation_info)", "", annotation.value)
    return short(value, _VALUE_WIDTH)


def _rank_as_root(tiles: Annotation) -> tuple[bool, int]:
    """A kernel's root op does its work, and has the fullest configuration."""
    return tiles.op.key.name not in ("linalg.fill", "linalg.copy"), len(tiles.value)


def tile_sizes(inquiry: Inquiry, until: Moment, function: str | None) -> Iterator[str]:
    """Sentences on the configuration that a kernel had at that moment, or had last before it."""
    passes = until.passes
    for index in range(until.index, -2, -1):
        moment = Moment(passes, index)
        if Directive.TILES.encode() not in moment.snapshot.read_bytes():
            continue
        every = inquiry.reader.ask(ListAnnotations(moment.snapshot, (), function))
        configs = (found for found in every if found.directive is Directive.TILES)
        if tiles := [found for found in configs if re.search(r"\[\d", found.value)]:
            root = max(tiles, key=_rank_as_root)
            writer = writer_of(inquiry, root, moment)
            by = {Unmade.IN_THE_INPUT: ", which your input sets", Unmade.UNKNOWN: ""}
            who = (
                f", chosen by {writer.step.pass_name}" if isinstance(writer, Moment) else by[writer]
            )
            yield f"The tile sizes of {root.op.title} are {spelled(root)}{who}."
            pipelines = (found for found in every if found.directive is Directive.PIPELINE)
            yield from (f"The kernel's translation_info is {spelled(one)}." for one in pipelines)
            return
