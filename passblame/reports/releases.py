"""Which IREE release a report is about, among all the version numbers in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice

from passblame.compiler.toolchain.builds import place_of_candidate, place_of_commit
from passblame.reports import cues
from passblame.reports.cues import Cue
from passblame.reports.prose import Paragraph
from passblame.request import DEFAULT_RELEASE

_MENTION = re.compile(
    r"""(?:(?<![\w.+/-])|(?<=iree-)|(?<=compiler-)|(?<=runtime-)|(?<=/tag/)
    |(?<=iree/commit/)|(?<=iree/tree/)|(?<=dev\d\+)|(?<=dev\+)|(?<=\d-g))(?:
        (?P<number>v?(?P<major>[23])\.(?P<minor>\d{1,2})(?:\.(?P<patch>\d{1,2}|x|\*))?
            (?P<pre>[-.]?(?:rc|dev)\d{0,10}|-\d{1,5}(?=-g))?)
        (?![\w%]|\.\d|[ ](?:[GMK]i?B|GHz|[mu]?s|x|times)\b)
      | (?P<dated>(?:candidate-)?202\d{5}\.\d{1,4})\b
      | (?P<commit>(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}
                   |(?:^|(?<=commit[ ])|(?<=@[ ]))\d{7,12})\b
      | (?P<branch>(?:(?<=on[ ])|(?<=of[ ])|(?<=at[ ])|(?<=from[ ])|(?<=current[ ])
                     |(?<=latest[ ])|(?<=but[ ])|(?<=iree[ ])|(?<=,[ ])|^
                     |(?<=\|[ ])|(?<=\|[ ]`))(?:main|master)
                   |(?-i:HEAD|ToT|ToM)|nightly|nightlies|top[ ]of[ ]tree)\b(?![.(]\w)
      | (?P<now>now|latest|newer)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_FILLER = (
    r"(?:[\s:=|@,*_`'\"(\[~<>-]|\b(?:versions?|release|is|at|tag|pip|wheels?|stable)\b){0,80}+"
)
_IREE = re.compile(
    r"\biree(?:[-_ ]base)?(?:[-_ ](?P<part>compiler?|runtime|run-module))?"
    r"(?:[-_]tag|/releases/tag/|-\{[\w, ]++\}|-\*|/(?:compiler|runtime))?"
    rf"(?:\[[\w,]++\])?{_FILLER}$",
    re.IGNORECASE,
)
_OTHER = re.compile(
    r"(?:\b(?:c?python|py|conda|torch[\w-]*|pytorch|jax\w*|numpy|onnx\w*|tensorflow|tf|keras|cuda"
    r"|rocm|cmake|llvm|clang|gcc|ubuntu|debian|alpine|macos|linux|kernel|mesa|vulkan|protobuf"
    r"|stablehlo|driver|sdk|section|turbine|iree[-_](?:turbine|tools)[\w-]*|shark\w*|shortfin)"
    rf"{_FILLER}|\w[ ]?[=>~]=[ ]?)$",
    re.IGNORECASE,
)
_LEADS_IN = re.compile(
    r"(?:\b(?:(?P<surely>on|since|versions?|releases?|nightly|using|tested|installed|pip|wheels?)"
    r"|in|with|from|to|use|under|for|and|or|but|tried|running|have|latest|current|stable|only|also"
    r"|both|against|between|after|through|until|while|whereas|good|bad|broken|works|fails|affected"
    r"|affects|failing|working|regression|compiler|runtime)"
    r"|[,;(>\u2192]|^)(?:[\s:*_`|\u2013-]|\bthe\b)*+$",
    re.IGNORECASE,
)
_ABOUT_VALUES = re.compile(r"(?i)\b(?:returns?|values?|elements?|filled|prints|instead of)\b")
_UPGRADE = re.compile(
    r"\b(?:upgrad|updat|bump|mov|regress|switch|went|going|broke)\w*.*(?:from|between|:) [`*]*$",
    re.IGNORECASE,
)
_UNTRIED = re.compile(r"(?i)(?:not|n't|never)(?: yet)? (?:tried|tested|checked)(?: \w++){0,3} $")
_SECTION = re.compile(r"(?i)version|environment|release")
_NEWEST = tuple(map(int, DEFAULT_RELEASE.split(".")[:2]))
_MOST_SENTENCES = 300
_MOST_IN_A_SENTENCE = 24


@dataclass(frozen=True)
class Nightly:
    spelling: str
    release: str
    """The number that it carries."""
    day: date | None


@dataclass(frozen=True)
class Version:
    """What a report says of the build that fails."""

    release: str | None = None
    nightly: Nightly | None = None
    commits: tuple[str, ...] = ()
    """The likeliest first."""
    branch: str | None = None
    good: tuple[str, ...] = ()
    """The releases that are said to work."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Mention:
    spelling: str
    release: str | None
    """The number, for a release from 3.0.0 on and for its nightlies."""
    nightly: Nightly | None
    is_commit: bool
    cue: Cue
    weight: int
    in_section: bool
    """Whether it stands under a heading such as "Version information"."""


def find_version(paragraphs: Sequence[Paragraph]) -> Version:
    # Logs and tensors hold many numbers, and a line of code counts only if something marks it.
    said = (
        (paragraph, sentence)
        for paragraph in paragraphs
        if not paragraph.is_code or _may_name_a_release(paragraph)
        for sentence in cues.sentences(paragraph.text)
        if _MENTION.search(sentence)
    )
    mentions = [mention for pair in islice(said, _MOST_SENTENCES) for mention in _mentions(*pair)]
    failing = {m.release for m in mentions if m.cue is Cue.FAILS}
    # "Two lanes work on 3.11" does not clear the release that the report is filed against.
    filed = {m.release for m in mentions if m.in_section and m.cue is not Cue.WORKS}
    cleared = {m.release for m in mentions if m.cue is Cue.WORKS and m.release} - failing - filed
    numbered = [m for m in mentions if m.release and m.release not in cleared]
    builds = [m for m in mentions if m.release is None and m.cue is not Cue.WORKS]
    builds.sort(key=lambda m: (m.cue is not Cue.FAILS, not m.in_section))
    good = sorted({m.release for m in mentions if m.release in cleared and not m.nightly} - {None})
    version = Version(
        nightly=next((m.nightly for m in builds if m.nightly), None),
        commits=tuple(dict.fromkeys(m.spelling.lower() for m in builds if m.is_commit)),
        branch=next((m.spelling for m in builds if not m.is_commit), None),
        good=tuple(map(str, good)),
        notes=(f"Passed over {', '.join(map(str, good[:5]))}, said to work.",) * bool(good),
    )
    return _numbered(version, numbered, failing) if numbered else version


def _numbered(version: Version, mentions: list[_Mention], failing: set[str | None]) -> Version:
    scores: dict[str, int] = {}
    for mention in mentions:
        score = mention.weight + 2 * mention.in_section + 3 * (mention.release in failing)
        scores[mention.release or ""] = max(score, scores.get(mention.release or "", 0))
    release = max(scores, key=scores.__getitem__)
    spellings = [m for m in mentions if m.release == release]
    plain = [m for m in spellings if m.nightly is None and m.cue is not Cue.WORKS]
    notes = []
    if others := [name for name in scores if name != release][:5]:
        notes.append(
            f"The report also names {', '.join(others)}: took {release}. "
            'For another, write "fails on IREE" and its number.'
        )
    version = replace(version, notes=(*notes, *version.notes))
    if not plain and (nightly := next((m.nightly for m in spellings if m.nightly), None)):
        return replace(version, nightly=nightly)
    # A number that nothing ties to the failure yields to a commit that is surely IREE's.
    is_loose = release not in failing and all(m.weight < 3 for m in spellings)
    if is_loose and any(map(place_of_commit, version.commits)):
        return version
    if not any(m.spelling.lstrip("vV") == release for m in spellings):
        note = f"Read {spellings[0].spelling} as release {release}."
        version = replace(version, notes=(note, *version.notes))
    return replace(version, release=release)


def _may_name_a_release(line: Paragraph) -> bool:
    marked = re.search(r"(?i)iree\b(?![/.])|iree_base|version|#(?!\d)|//|^commit ", line.text)
    return bool(marked or _SECTION.search(line.heading))


def _mentions(paragraph: Paragraph, sentence: str) -> Iterator[_Mention]:
    in_section = bool(_SECTION.search(paragraph.heading))
    found: list[tuple[re.Match[str], int]] = []
    for match in islice(_MENTION.finditer(sentence), _MOST_IN_A_SENTENCE):
        weight = _weight(paragraph, sentence, match, found[-1] if found else None, in_section)
        if weight is not None:
            found.append((match, weight))
    said = cues.of_mentions(sentence, [match.span() for match, _ in found]) if found else []
    if len(found) > 1 and _UPGRADE.search(sentence, 0, found[0][0].start()):
        # "Broke when we upgraded from 3.10 to 3.11"; in "went back from 3.11", the reverse.
        upward = _order(found[0][0]) < _order(found[1][0])
        said[:2] = (Cue.WORKS, Cue.FAILS) if upward else (Cue.FAILS, Cue.WORKS)
    for (match, weight), cue in zip(found, said, strict=True):
        if match["now"]:
            continue
        if "Successfully installed" in sentence:
            cue = Cue.NONE
        release, is_commit = _release(match), bool(match["commit"])
        yield _Mention(match[0], release, _nightly(match), is_commit, cue, weight, in_section)


def _weight(
    paragraph: Paragraph,
    sentence: str,
    match: re.Match[str],
    previous: tuple[re.Match[str], int] | None,
    in_section: bool,
) -> int | None:
    """How surely the number is IREE's; None if it is something else's."""
    before = sentence[max(match.start() - 100, 0) : match.start()]
    before = re.sub(r" {2,}", " ", before)
    if _UNTRIED.search(before):
        return None
    if not match["number"]:
        if match["commit"] and place_of_commit(match[0]):
            return 0
        is_foreign = _OTHER.search(re.sub(r"(?i)\W*commit\W*$", " ", before))
        # Digits alone are a commit only if IREE has it.
        if match["commit"] and (is_foreign or match[0].isdigit()):
            return None
        return None if paragraph.is_code and not (_IREE.search(before) or in_section) else 0
    if sentence.startswith("|") and not (_IREE.search(before) or _OTHER.search(before)):
        column = sentence.count("|", 0, match.start())
        before = "".join(paragraph.above.split("|")[column : column + 1]).strip() + " "
        before = before if _IREE.search(before) or _OTHER.search(before) else ""
    elif re.fullmatch(r"(?i)\W*(?:version\W*)?", before) and len(paragraph.above) < 60:
        # `pip show`, and forms that put the value under its label.
        labelled = paragraph.above + " "
        before = labelled if _IREE.search(labelled) or _OTHER.search(labelled) else before
    if iree := _IREE.search(before):
        return 3 if (iree["part"] or "").lower().startswith("run") else 4
    if re.match(r"(?i) (?:of|for) iree\b(?!-t)", sentence[match.end() :]):
        return 4
    listed = re.search(r"\d(?:,| and| or|/) ?$", before)
    if listed and not (previous and match.start() - previous[0].end() <= 6):
        return None  # The second in a list of another package's versions.
    if _OTHER.search(before) or (paragraph.is_code and not re.search(r"#|//", before)):
        return 0 if in_section and not before.strip() else None
    if re.match(r"(?i)\W{1,2}python\b(?!\W*\d)", sentence[match.end() :]):
        return None
    if match["pre"] or match[0][0] in "vV":
        return 1
    if before.endswith("since ") and _order(match) <= _NEWEST:
        return -2  # It yields to the release that the reporter has now.
    # Nothing says whose it is, so it must at least look like a release that exists.
    if _order(match) > _NEWEST or re.fullmatch(r"0\d", match["minor"]):
        return None
    if not match["patch"] and not in_section and re.fullmatch(r"[-\d\s.,e()]++", sentence):
        return None  # A row of a tensor.
    if re.match(r" (?:release|wheel|tag)", sentence[match.end() :]):
        return 0
    lead = _LEADS_IN.search(before)
    could_be_a_value = not match["patch"] and _ABOUT_VALUES.search(sentence)
    return 0 if lead and (lead["surely"] or not could_be_a_value) else None


def _order(match: re.Match[str]) -> tuple[int, int]:
    return (int(match["major"]), int(match["minor"])) if match["number"] else (99, 0)


def _release(match: re.Match[str]) -> str | None:
    if not match["number"] or match["major"] != "3":
        return None
    # Nightlies carry the number of a release that is still to come.
    if match["pre"] and _order(match) > _NEWEST:
        return None
    return _number(match)


def _number(match: re.Match[str]) -> str:
    patch = match["patch"] if (match["patch"] or "").isdigit() else "0"
    return f"{match['major']}.{int(match['minor'])}.{int(patch)}"


def _nightly(match: re.Match[str]) -> Nightly | None:
    """None for a release too: its tools call it by the candidate that it was made from."""
    if not (match["pre"] or match["dated"] or match["major"] == "2"):
        return None
    stamp = re.search(r"202\d{5}", match[0])
    try:
        day = date.fromisoformat(stamp[0]) if stamp else None
    except ValueError:
        day = None
    number = _number(match) if match["number"] else "2.0.0"
    return None if place_of_candidate(number, day).release else Nightly(match[0], number, day)
