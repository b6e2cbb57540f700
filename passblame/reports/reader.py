"""Finds a report's pieces, picks those that show the failure, and notes each guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import TYPE_CHECKING

from passblame.compiler.flags import name_of
from passblame.reports.attachments import (
    Attachment,
    Fetched,
    Link,
    fetch_all,
    find_links,
    other_hosts,
    unpacked,
)
from passblame.reports.candidates import on_github, settle
from passblame.reports.choice import Attempt, Choice, choose
from passblame.reports.commands import CompileCommand, RunCommand, interpret, keep_flags
from passblame.reports.cues import Cue
from passblame.reports.logs import passed_over
from passblame.reports.modules import FoundModule, Wholeness, find_modules, looks_lowered
from passblame.reports.own_reports import own_options, without_findings
from passblame.reports.page import CodeBlock, Page, code_page, decode, markdown_page
from passblame.reports.pasted import with_flags, without_bare_flags
from passblame.reports.prose import Paragraph, Surroundings, paragraphs_of
from passblame.reports.releases import Version, find_version
from passblame.reports.report import Commands, Report, named_files
from passblame.reports.restore import restored
from passblame.reports.scripts import find_scripts
from passblame.reports.shell import find_invocations
from passblame.reports.signatures import entry_points
from passblame.reports.symptoms import find_symptom
from passblame.reports.values import with_good_outputs, with_loose_values

if TYPE_CHECKING:
    import httpx

_MOST_MODULES = 30
_BYTECODE = b"ML\xefR"
_NO_FLAGS = "The report gives no flags: add the iree-compile command."
_NO_INPUTS = "The report gives no inputs: add the iree-run-module command, if there is one."
_LONG_LOG = (
    "In the middle of a long log, {:,} lines were searched only for modules, commands, flags and "
    "IREE's release."
)
_EXPORTS = {
    r"\baot\.export\(": "Scripts are not run: save the export with its save_mlir method.",
    r"\bjax\.(?:jit|export)\b": "Scripts are not run: print jax.jit(f).lower(...).as_text().",
    r"\.onnx\b": "An ONNX model has to be converted first, with iree-import-onnx.",
}
_AN_OP = re.compile(r"%\w++ = \"?[a-z_]++\.")


@dataclass(frozen=True)
class _Pieces:
    modules: list[FoundModule]
    commands: list[CompileCommand | RunCommand]
    paragraphs: list[Paragraph]
    """All but the modules' code."""
    remarks: list[Paragraph]
    """The same, less the commands in code blocks."""
    around: Surroundings
    notes: list[str]

    @cached_property
    def resumes(self) -> bool:
        """Whether a command starts from the middle of the pipeline."""
        compiles = (command for command in self.commands if isinstance(command, CompileCommand))
        return any(name_of(flag) == "compile-from" for c in compiles for flag in c.flags)


@dataclass(frozen=True)
class Undated:
    """A report whose build has yet to be placed among the releases, which may take the network."""

    report: Report
    version: Version

    def dated(
        self, filed: date | None, *, fetch: bool, transport: "httpx.BaseTransport | None"
    ) -> Report:
        day_of = partial(on_github, transport=transport) if fetch else None
        settled = settle(self.version, filed, day_of)
        return replace(
            self.report,
            iree=settled.iree,
            candidates=settled.candidates,
            notes=(*self.report.notes, *settled.notes),
            topics={**self.report.topics, **dict.fromkeys(settled.notes, "iree")},
        )


def read_report(
    text: str | bytes,
    *,
    filed: date | None = None,
    fetch: bool = False,
    transport: "httpx.BaseTransport | None" = None,
) -> Report:
    """Takes any text. With `fetch`, it asks GitHub for linked files and for a commit's date."""
    page = _page_of(text)
    undated = _read(page, fetch_all(find_links(page), transport) if fetch else None)
    return undated.dated(filed, fetch=fetch, transport=transport)


def links_in(text: str | bytes) -> list[Link]:
    return find_links(_page_of(text))


def read_fetched(text: str | bytes, fetched: Fetched | None) -> Undated:
    """The part of `read_report` that needs no network, given what `links_in` led to."""
    return _read(_page_of(text), fetched)


def _page_of(text: str | bytes) -> Page:
    return restored(markdown_page(decode(text)))


def _read(page: Page, fetched: Fetched | None) -> Undated:
    opened = unpacked(fetched or Fetched())
    attachments, link_notes = opened.files, [failure.note for failure in opened.unfetched]
    if fetched is None and (links := find_links(page)):
        link_notes = [f"Did not fetch {_names(links)}."]
    page, findings_notes = without_findings(page)
    options = own_options(page)
    page, attached = _with_attachments(page, attachments)
    pieces = _find_pieces(page, attached)
    usable = [module for module in pieces.modules if _is_input(module, pieces)]
    choice = choose(usable[:_MOST_MODULES], pieces.commands, pieces.around)
    commands = options.over(_commands(choice, pieces))
    if choice.module:
        functions = entry_points(choice.module.content)
        commands = with_good_outputs(commands, page, choice.working)
        commands = with_loose_values(commands, pieces.remarks, functions)
    symptom = find_symptom(pieces.paragraphs)

    wanted = named_files(commands.fields())
    files = {file.name: file.data for file in attachments if file.name in wanted}
    missing = None if choice.module else _what_to_add(page, pieces, choice, link_notes)
    has_run = choice.attempt.run or commands.inputs
    about = {
        "module": [missing] if missing else _module_notes(choice, pieces, usable) + link_notes,
        "flags": [] if commands.flags or commands.pass_pipeline else [_NO_FLAGS],
        "inputs": [] if has_run else [_NO_INPUTS],
    }
    topics = {note: name for name, notes in about.items() for note in notes}
    others = [*findings_notes, *pieces.notes, *commands.notes, *options.notes]
    notes = dict.fromkeys([*about["module"], *others, *topics])
    report = Report(
        **{**vars(commands), "notes": tuple(notes)},
        module=choice.module.content if choice.module else None,
        control=choice.control.content if choice.control else None,
        symptom=str(symptom) if symptom else None,
        files=files,
        spare={file.name: file.data for file in attachments if file.name not in wanted},
        missing=missing,
        unfetched=opened.unfetched,
        topics=topics,
    )
    report = replace(report, **options.fields)
    return Undated(report.with_file_note(), find_version(pieces.paragraphs))


def read_commands(text: str) -> Commands:
    """Reads pasted `iree-compile` and `iree-run-module` commands, or just their flags."""
    whole = decode(text).strip()
    text, bare_compile, bare_run = without_bare_flags(whole)
    pieces = _find_pieces(markdown_page(text) if "```" in text else code_page(text), [])
    choice = choose([], pieces.commands, pieces.around)
    if bare_run:
        choice.attempt = replace(choice.attempt, run=with_flags(choice.attempt.run, bare_run))
    commands = _commands(choice, pieces)
    added, notes = keep_flags(bare_compile)
    if whole and not (pieces.commands or bare_compile or bare_run):
        notes.append("Found no iree-compile or iree-run-module command.")
    notes = list(dict.fromkeys([*commands.notes, *notes]))
    return replace(commands, flags=(*commands.flags, *added), notes=tuple(notes))


def _with_attachments(page: Page, files: Sequence[Attachment]) -> tuple[Page, list[FoundModule]]:
    """Sets each file into the page below its link, where the words around the link describe it."""
    if not files:
        return page, []
    by_line: dict[int, list[Attachment]] = {}
    for file in files:
        by_line.setdefault(file.line, []).append(file)
    merged, modules = Page(), []
    for index, (line, block) in enumerate(zip(page.lines, page.blocks, strict=True)):
        merged.add(line, block)
        for file in by_line.get(index, ()):
            name, start = file.name.lower(), len(merged.lines)
            if name.endswith((".npy", ".bin", ".irpa")):
                continue
            content = file.data if file.data.startswith(_BYTECODE) else decode(file.data)
            if isinstance(content, bytes) or (
                name.endswith((".mlir", ".mlir.txt")) and not re.search("IR Dump |RUN:", content)
            ):
                lowered = isinstance(content, str) and looks_lowered(content)
                modules.append(
                    FoundModule(content, start, start + 1, name=file.name, lowered=lowered)
                )
                merged.add("", CodeBlock())
            else:
                tag = name.rpartition(".")[2]
                inner = (
                    markdown_page(content) if tag == "md" else code_page(content, tag, file.name)
                )
                merged.lines += inner.lines
                merged.blocks += inner.blocks
    return merged, modules


def _find_pieces(page: Page, attached: list[FoundModule]) -> _Pieces:
    scripts = find_scripts(page)
    modules = [*attached, *scripts.modules, *find_modules(page, scripts.lines)]
    modules.sort(key=lambda module: module.start)
    commands = [*scripts.commands, *interpret(find_invocations(page))]
    commands.sort(key=lambda command: command.call.start)
    if any(isinstance(command, RunCommand) and not command.call.echoed for command in commands):
        commands = [c for c in commands if not (isinstance(c, RunCommand) and c.call.echoed)]
    spans = [(module.start, module.end) for module in modules]
    spans += [(command.call.start, command.call.end) for command in commands]
    code = {line for module in modules for line in range(module.start, module.end)}
    taken = code | {line for start, end in spans for line in range(start, end)}
    unread = passed_over(page, taken)
    # Comments in a module, and the sentence around a command, may name the release.
    silent = unread | {line for line in code if not page.lines[line].lstrip().startswith("//")}
    around = Surroundings(page, paragraphs_of(page, taken | unread), spans or [(0, 0)])
    typed = {n for c in commands for n in range(c.call.start, c.call.end) if page.blocks[n]}
    paragraphs = paragraphs_of(page, silent)
    remarks = paragraphs_of(page, silent | typed)
    notes = scripts.notes + [_LONG_LOG.format(len(unread))] * bool(unread)
    return _Pieces(modules, commands, paragraphs, remarks, around, notes)


def _is_input(module: FoundModule, pieces: _Pieces) -> bool:
    if module.form is not Wholeness.WHOLE:
        return False
    is_dump = module.lowered and pieces.around.calls_it_a_dump(module.start)
    return pieces.resumes or not is_dump


def _commands(choice: Choice, pieces: _Pieces) -> Commands:
    compile_, run = choice.attempt.compile, choice.attempt.run
    flags, notes = _flags(choice.attempt, pieces.around)
    commands = Commands(
        flags=tuple(flags),
        pass_pipeline=compile_.pass_pipeline if compile_ else None,
        compiles=compile_ is not None,
        notes=(*choice.notes, *(compile_.notes if compile_ else ()), *notes),
    )
    if run is None:
        return commands
    return replace(
        commands,
        function=run.function,
        inputs=tuple(run.inputs),
        expected_outputs=tuple(run.expected_outputs),
        parameters=tuple(run.parameters),
        comparison=run.comparison,
        notes=(*commands.notes, *run.slips, *run.notes),
        slips=tuple(run.slips),
    )


def _flags(attempt: Attempt, around: Surroundings) -> tuple[list[str], list[str]]:
    """The command's flags, and those that the text says it takes to see the failure."""
    flags = list(attempt.compile.flags) if attempt.compile else []
    loose = [(flag, cue) for flag, cue in around.loose_flags() if flag not in flags]
    if not flags and not (attempt.compile and attempt.compile.pass_pipeline):
        wanted = [flag for flag, cue in loose if cue is not Cue.WORKS]
    else:
        wanted = [flag for flag, cue in loose if cue is Cue.FAILS and attempt.score < 0]
    # Of two values for one flag, the first is the one that the report is about.
    first = {name_of(flag): flag for flag in reversed(wanted)}
    added, notes = keep_flags(flag for flag in dict.fromkeys(wanted) if flag in first.values())
    if added:
        flags = [flag for flag in flags if name_of(flag) not in first] + added
        notes.append(f"Took {' '.join(added)} from the text, outside any command.")
    if unused := [flag for flag, cue in loose if cue is Cue.FAILS and flag not in wanted][:3]:
        notes.append(f"The text also names {' '.join(unused)}: if needed, add it to the command.")
    if fine := [flag for flag, cue in loose if cue is Cue.WORKS and not flags][:3]:
        notes.append(f"Passed over {' '.join(fine)}, which the text ties to what works.")
    if strays := [flag for flag in attempt.run.strays if flag not in flags] if attempt.run else []:
        notes.append(
            f"Took {' '.join(strays)[:300]} for iree-compile: the runtime has no such flag."
        )
    return flags + keep_flags(strays)[0], notes


def _module_notes(choice: Choice, pieces: _Pieces, usable: list[FoundModule]) -> list[str]:
    assert choice.module
    module = choice.module
    notes = list(module.notes)
    if isinstance(module.content, bytes):
        notes.append(f"The module is bytecode ({module.name}), so it cannot be shown as text.")
    elif "__elided__" in module.content:
        notes.append("The module's constants are elided, so a run cannot give the same values.")
    if passed := len(pieces.modules) - len(usable):
        notes.append(f"Passed over {passed} fragment(s) or IR dump(s), which are not inputs.")
    if len(usable) > _MOST_MODULES:
        notes.append(f"Looked at the first {_MOST_MODULES} of {len(usable)} modules only.")
    return notes


def _what_to_add(page: Page, pieces: _Pieces, choice: Choice, link_notes: list[str]) -> str:
    source = choice.attempt.compile.source if choice.attempt.compile else None
    what = source if source and "." in source else "the MLIR file that iree-compile is given"
    if not any(line.strip() for line in page.lines):
        reason = "The report is empty."
    elif link_notes:
        reason = "The report's text holds no whole module, and a linked file was not read."
    elif pieces.modules or any(_AN_OP.search(line) for line in page.lines):
        reason = "The report has no whole module, only fragments or IR dumps."
    else:
        reason = "The report has no module."
    details = [note for module in pieces.modules[:3] for note in module.notes]
    if hosts := other_hosts(page):
        details.append(f"Files are fetched from GitHub only, and not from {hosts[0]}.")
    details += _how_to_export(page)
    advice = f"Add {what}, whole, in a code block or as an attachment (.mlir.txt or .zip)."
    return " ".join([reason, *link_notes[:3], *details, advice])


def _how_to_export(page: Page) -> list[str]:
    """A script that only builds the module is never run, so its author has to."""
    text = "\n".join(page.lines)
    return [advice for sign, advice in _EXPORTS.items() if re.search(sign, text)][:1]


def _names(links: Sequence[Link]) -> str:
    return ", ".join(link.name for link in links[:5]) + " and others" * (len(links) > 5)
