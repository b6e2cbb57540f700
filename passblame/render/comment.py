"""The verdict as a GitHub comment.

Any string in a verdict may come from a stranger's report, so each one goes through `prose`,
`code` or `fenced`. They also clip, and every list is capped, which bounds the whole comment.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

from passblame.model.findings import Finding
from passblame.render.elements import map_lines, values_compared
from passblame.render.reduced import bisect_words, how_reduced
from passblame.render.wording import (
    bad_from,
    control_build,
    for_tool,
    no_fix,
    no_workaround,
    reported,
)
from passblame.verdict import Reduced, Releases, Verdict

FOOTER = "This comment is automated: passblame wrote it, and no person has checked it."

_SUMMARY_BYTES = 1_000
_SENTENCE_BYTES = 400
_LIST_ITEMS = 8
_DIFF_BYTES = 12_000
_BLOCK_BYTES = 3_000
_REDUCED_BYTES = 5_000

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TOKEN = re.compile(r"\(?`[^`]+`[^\s`]*|\S+")
_PLAIN_WORD = re.compile(r"[(\"']?(?:[^\W_]|(?<=\w)[-'](?=\w)|(?<=\d)[.,^](?=\d))+[)\"',.;:?]*")
# Words that GitHub links although they hold no special character.
_REFERENCE = re.compile(r"gh-\d|www|\b(?=\d*[a-f])[0-9a-f]{7,40}\b", re.IGNORECASE)
_SOURCE_URL = re.compile(
    r"https://github\.com/(?:iree-org/iree|llvm/llvm-project|llvm/torch-mlir|openxla/stablehlo"
    r"|iree-org/llvm-project)"
    r"/(?:blob|commits)(?:/\w[\w.+-]{0,99}){1,20}(?:\?since=[\d-]{10})?",
    re.ASCII,
)


def comment(
    verdict: Verdict,
    *,
    link: str | None = None,
    duplicates: Sequence[int] = (),
    disputed: bool = False,
) -> str:
    """Returns Markdown. `link` is the job's page; `duplicates` are the repository's issues."""
    facts = _facts(verdict, duplicates, disputed)
    parts = [
        "**A maintainer has marked this verdict as wrong.**" if disputed else "",
        f"**passblame:** {prose(verdict.summary, _SUMMARY_BYTES)}",
        "\n".join(f"- **{name}:** {text}" for name, text in facts),
        f"[See the full analysis]({quote(link[:1000], safe=':/?#=&%')})" if link else "",
        _evidence(verdict),
        _reduced(verdict.reduced),
        _background(verdict),
        f"<sub>{FOOTER}</sub>",
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def prose(text: str, limit: int = _SENTENCE_BYTES) -> str:
    """One line of Markdown in which whatever GitHub could act on is set as code."""
    line = _clip(" ".join(_clean(text).split()), limit)
    pieces: list[str] = []
    for plain, group in groupby(_TOKEN.findall(line), key=_is_plain):
        run = " ".join(group)
        if plain:
            pieces.append(run)
        else:
            body = run.rstrip(",.;:")
            pieces.append(code(body.replace("`", "")) + run[len(body) :])
    return " ".join(pieces)


def code(text: str) -> str:
    """An inline code span. Mentions, references and HTML are inert there."""
    line = _clip(" ".join(_clean(text).replace("`", "'").split()), _SENTENCE_BYTES)
    return f"`{line}`" if line else ""


def fenced(text: str, language: str = "text", limit: int = _BLOCK_BYTES) -> str:
    """A code block that nothing in `text` can close."""
    # GitHub's parser counts at most 255 backticks of a fence, so a longer one is no protection.
    body = re.sub(r"`{17,}", "`" * 16, _clip(_clean(text).strip("\n"), limit))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def bullets(sentences: Sequence[str]) -> str:
    lines = [f"- {prose(sentence)}" for sentence in sentences[:_LIST_ITEMS]]
    if len(sentences) > _LIST_ITEMS:
        lines.append(f"- and {len(sentences) - _LIST_ITEMS} more")
    return "\n".join(lines)


def _clean(text: str) -> str:
    text = _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    # Not even inside code may a search find the bot's marker, or a line that commands the bot.
    return re.sub(r"(?<![\w.])/(?=passblame)", "/\u200b", text.replace("<!--", "<!\u200b--"))


def _clip(text: str, limit: int) -> str:
    data = text.encode()
    return text if len(data) <= limit else data[:limit].decode(errors="ignore") + "…"


def _is_plain(word: str) -> bool:
    return word in {"=", "/", "+"} or bool(
        _PLAIN_WORD.fullmatch(word) and not _REFERENCE.search(word)
    )


def _facts(
    verdict: Verdict, duplicates: Sequence[int], disputed: bool
) -> Iterator[tuple[str, str]]:
    if culprit := verdict.culprit:
        proof = "confirmed by replaying it alone" if culprit.confirmed else "**not confirmed**"
        proof = "**marked wrong**" if disputed else proof
        yield "Pass", f"{code(culprit.name)}, run {culprit.run} in {code(culprit.phase)}; {proof}"
    if trigger := verdict.trigger:
        role = "It is not at fault itself"
        if culprit:
            role = f"It made what that pass rejects: {prose(trigger.introduced or '')}".rstrip(": ")
        elif trigger.introduced:
            role = f"It is not at fault, but it introduced: {prose(trigger.introduced)}"
        yield "Trigger", f"{code(trigger.name)} in {code(trigger.phase)}. {role}"
    if links := list(_source_links(verdict)):
        yield "File to open", ", ".join(links)
    if (failure := verdict.failure) and failure.op:
        yield "Your op", " at ".join(map(code, filter(None, (failure.op, failure.location))))
    if verdict.suspects:
        yield "Passes in doubt", _names(verdict.suspects)
    deciding = next((finding for finding in verdict.findings if not finding.latent), None)
    if deciding:
        yield from _numbers(deciding)
    if verdict.iree:
        seen = {True: "reproduced", False: "no failure seen", None: "not run"}[verdict.reproduced]
        yield "Release", f"IREE {prose(verdict.iree)} ({seen})"
    if verdict.choice:
        yield "Why this release", prose(verdict.choice.reason)
    if said := reported(verdict):
        yield "Reported", prose(said)
    yield from _other_runs(verdict)
    if verdict.releases:
        yield "Already fixed?", _history(verdict.releases)
    for workaround in (verdict.workarounds or ())[:3]:
        flags = code(" ".join(workaround.flags)) + for_tool(workaround)
        yield "Workaround", f"{flags} ({prose(workaround.observed)})"
    if verdict.workarounds == ():
        yield "Workaround", no_workaround(verdict)
    if verdict.sweep_summary:
        yield "What it takes", prose(verdict.sweep_summary, _SUMMARY_BYTES)
    if duplicates:
        yield "Likely duplicates", ", ".join(f"#{number:d}" for number in duplicates[:_LIST_ITEMS])


def _source_links(verdict: Verdict) -> Iterator[str]:
    sources = [run.source for run in (verdict.trigger, verdict.culprit) if run and run.source]
    links = [(code(source.path.rpartition("/")[2]), source.url) for source in sources]
    if verdict.releases and verdict.releases.file_history:
        links.append(("its commits since the last good release", verdict.releases.file_history))
    # The Action's step that comments reads its verdict from a step that ran a stranger's module.
    return (f"[{text}]({url})" for text, url in links if _SOURCE_URL.fullmatch(url))


def _other_runs(verdict: Verdict) -> Iterator[tuple[str, str]]:
    for target in verdict.targets[:3]:
        blamed = f", at {code(target.culprit.name)}" if target.culprit else ""
        results = f" {prose(target.results.detail)}" if target.results else ""
        yield (
            "Other target",
            f"{code(target.target)} gives {code(target.outcome)}{blamed}.{results}",
        )
    if len(verdict.targets) > 3:
        yield "Other targets", f"{len(verdict.targets) - 3} more are in the full analysis."
    if control := verdict.control:
        results = prose(control.results.detail) if control.results else ""
        parts = [prose(control_build(verdict) or ""), f"It gives {code(control.outcome)}.", results]
        yield "Control", " ".join(filter(None, parts))


def _names(names: Sequence[str]) -> str:
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return ", ".join(code(name) for name in names[:4]) + more


def _numbers(finding: Finding) -> Iterator[tuple[str, str]]:
    def amount(value: int | str) -> str:
        unit = finding.unit.removesuffix("s") if value == 1 else finding.unit
        return prose(f"{value} {unit}" if isinstance(value, int) else value)

    place = f" at {code(finding.location)}" if finding.location else ""
    yield "Where", prose(finding.where) + place
    if finding.dispatch and finding.dispatch not in finding.where:
        yield "Dispatch", code(finding.dispatch)
    if finding.expected is not None:
        why = f" ({prose(finding.derivation)})" if finding.derivation else ""
        yield "Expected", amount(finding.expected) + why
    if finding.observed is not None:
        yield "Observed", amount(finding.observed)
    if finding.condition:
        yield "Needs", prose(finding.condition)


def _history(releases: Releases) -> str:
    if releases.fixed_in:
        side = f", in the {releases.fixed_side}" if releases.fixed_side else ""
        sentences = [f"Yes, in {prose(releases.fixed_in)}{side}."]
    else:
        sentences = [no_fix(releases)]
    if releases.first_bad:
        sentences.append(f"First bad release: {prose(bad_from(releases))}.")
    if releases.last_good:
        sentences.append(f"Last good one before it: {prose(releases.last_good)}.")
    if releases.note:
        sentences.append(prose(releases.note))
    return " ".join(sentences)


def _evidence(verdict: Verdict) -> str:
    evidence = verdict.evidence
    if evidence is None:
        return ""
    is_diff = re.search(r"^(@@|[-+])", evidence.excerpt, re.MULTILINE)
    parts = []
    if evidence.excerpt.strip():
        parts.append(fenced(evidence.excerpt, "diff" if is_diff else "mlir", _DIFF_BYTES))
    if evidence.command:
        parts += ["Replay it in the reproducer's folder:", fenced(evidence.command, "sh")]
    if evidence.note:
        parts.append(f"Note: {prose(evidence.note)}")
    title = "The diff" if is_diff else "The IR"
    return folded(title + (" and the replay command" if evidence.command else ""), parts)


def _reduced(reduced: Reduced | None) -> str:
    if reduced is None:
        return ""
    parts = [prose(how_reduced(reduced))]
    blocks = {"mlir": reduced.module, "sh": shlex.join(bisect_words(reduced))}
    # Half of a module would be of no use.
    if sum(len(text.encode(errors="replace")) for text in blocks.values()) <= _REDUCED_BYTES:
        parts += [fenced(text, language, _REDUCED_BYTES) for language, text in blocks.items()]
    else:
        parts.append("It is too long for a comment. The analysis's files have it.")
    return folded("A minimal module", parts)


def _background(verdict: Verdict) -> str:
    parts = []
    if verdict.explanation:
        parts += ["How it fails:", bullets(verdict.explanation)]
    if lines := map_lines(next(iter(verdict.findings), None)):
        parts += ["The wrong elements:", fenced("\n".join(lines))]
    if verdict.failure:
        parts += [f"What IREE said at {verdict.failure.stage} time:"]
        parts += map(fenced, filter(None, (verdict.failure.message, verdict.failure.output)))
    if verdict.flags:
        parts += ["Compiled with:", fenced(" ".join(verdict.flags))]
    if verdict.ruled_out:
        parts += ["Ruled out:", bullets(verdict.ruled_out)]
    if guesses := verdict.assumptions + verdict.notes:
        parts += ["Assumptions and notes:", bullets(guesses)]
    coverage = verdict.coverage
    if coverage.checked or coverage.unknown:
        parts.append(f"Checks made: {coverage.checked}. Not possible: {coverage.unknown}.")
        parts += [values_compared(coverage), bullets(coverage.reasons[:3])]
    return folded("What was checked and assumed", parts)


def folded(title: str, parts: Iterable[str]) -> str:
    """A closed section under a title of our own, or nothing when it would be empty."""
    body = "\n\n".join(part for part in parts if part)
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""
