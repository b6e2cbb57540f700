"""Of several modules and commands, which belong together, and which show the failure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from passblame.reports import cues
from passblame.reports.commands import MODULE_FILE, CompileCommand, RunCommand
from passblame.reports.modules import FoundModule
from passblame.reports.prose import Surroundings, of_remark
from passblame.reports.references import reference_scores
from passblame.reports.signatures import Signature, accepts, entry_points


@dataclass(frozen=True, eq=False)
class Attempt:
    """A compile, and one run of what it gave. A report may show only one of the two."""

    compile: CompileCommand | None
    run: RunCommand | None
    score: int = 0

    @property
    def start(self) -> int:
        return min(command.call.start for command in (self.compile, self.run) if command)

    def request(self) -> tuple[object, ...]:
        run = self.run and (self.run.function, self.run.inputs)
        return self.compile and self.compile.flags, run


@dataclass
class Choice:
    module: FoundModule | None = None
    control: FoundModule | None = None
    attempt: Attempt = field(default_factory=lambda: Attempt(None, None))
    working: list[RunCommand] = field(default_factory=list)
    """The same call of the same module, where it is said to work."""
    notes: list[str] = field(default_factory=list)


def choose(
    modules: Sequence[FoundModule],
    commands: Sequence[CompileCommand | RunCommand],
    around: Surroundings,
) -> Choice:
    attempts = [replace(a, score=_attempt_score(a, around)) for a in _attempts(commands)]
    choice = Choice()
    if not modules:
        choice.attempt = _best(attempts, choice.notes)
        return choice
    modules = [replace(m, name=m.name or _given_name(m, around)) for m in modules]
    own = _attempts_by_module(modules, attempts)
    scores = {
        m: _module_score(m, around) + referred + max((a.score for a in own[m]), default=0)
        for m, referred in zip(modules, reference_scores(modules, around), strict=True)
    }
    # The compiler's own output is rarely what the reporter fed it.
    ranked = sorted(modules, key=lambda m: (m.lowered and not own[m], -scores[m], not own[m]))
    choice.module = module = ranked[0]
    rivals = [m for m in ranked[1:] if m.content != module.content and m.lowered <= module.lowered]
    if rivals:
        controls = [m for m in rivals if scores[m] < min(0, scores[module])]
        choice.control = controls[-1] if controls else None
        choice.notes.append(_why(module, rivals, scores[module] > scores[rivals[0]]))
    choice.attempt = _best(own[module], choice.notes) if own[module] else Attempt(None, None)
    if choice.attempt.compile is None:
        _borrow(choice, module, attempts)
    choice.working = _working(choice.attempt, own[module])
    return choice


def _working(failing: Attempt, attempts: Sequence[Attempt]) -> list[RunCommand]:
    return [
        attempt.run
        for attempt in attempts
        if attempt.run and failing.run and attempt.score < min(0, failing.score)
        if (attempt.run.function, attempt.run.inputs) == (failing.run.function, failing.run.inputs)
    ]


def _attempts(commands: Sequence[CompileCommand | RunCommand]) -> list[Attempt]:
    compiles = [command for command in commands if isinstance(command, CompileCommand)]
    # A crash prints its command line again, and iree-opt is often only a step on the way.
    compiles = [c for c in compiles if c.call.tool != "iree-opt"] or compiles
    compiles = [c for c in compiles if not c.call.echoed] or compiles
    attempts = []
    for run in (command for command in commands if isinstance(command, RunCommand)):
        earlier = [c for c in compiles if commands.index(c) < commands.index(run)]
        named = [c for c in earlier or compiles if c.output and c.output == run.binary]
        likely = named or earlier or compiles[:1]
        attempts.append(Attempt(likely[-1] if likely else None, run))
    attempts += [Attempt(c, None) for c in compiles if all(a.compile is not c for a in attempts)]
    attempts.sort(key=lambda attempt: attempt.start)
    # "The same with this flag fails" often repeats only the compile command.
    return [_with_a_run(attempt, attempts) for attempt in attempts]


def _with_a_run(attempt: Attempt, attempts: list[Attempt]) -> Attempt:
    if attempt.run or not attempt.compile:
        return attempt
    source = attempt.compile.source
    run = next(
        (a.run for a in attempts if a.run and a.compile and a.compile.source == source), None
    )
    if run is None:
        return attempt
    note = "The failing compile command has no run command of its own: took the other one's."
    # Placed nowhere, so that what is said of the other run does not count for this one.
    call = replace(attempt.compile.call, tool="", before="", after="")
    return replace(attempt, run=replace(run, call=call, binary=None, notes=[*run.notes, note]))


def _attempt_score(attempt: Attempt, around: Surroundings) -> int:
    score = 0
    for command in (attempt.compile, attempt.run):
        if command is None or not command.call.tool:
            continue
        call = command.call
        remark = call.after if call.after.startswith(("#", "`")) else ""
        lead_in = call.before.rpartition("|")[2] if call.before.strip() else ""
        said = of_remark(remark.lstrip("`").partition("`")[0]) or of_remark(_words(lead_in))
        # A run has the last word: its compile "works" even when the run then fails.
        score += (5 * said + around.score(call.start, call.end)) * (
            2 if command is attempt.run else 1
        )
        score -= call.before.strip() == "#"
    binary = attempt.compile.output if attempt.compile else attempt.run and attempt.run.binary
    return score + 2 * cues.of_name(binary or "")


def _words(lead_in: str) -> str:
    """Leaves out prompts and paths, such as `me@host:~/work/bug$`."""
    return " ".join(word for word in lead_in.split() if not re.search(r"[/\\@$]", word))


def _comments(module: FoundModule) -> list[str]:
    lines = module.content[:2000].split("\n") if isinstance(module.content, str) else []
    count = next((n for n, line in enumerate(lines) if not line.startswith("//")), 0)
    return [line for line in lines[:count] if not re.search(r"RUN:|CHECK|iree-", line)]


def _given_name(module: FoundModule, around: Surroundings) -> str | None:
    named = MODULE_FILE.search(" ".join(_comments(module)))
    return named[0] if named else around.file_name(module.start)


def _module_score(module: FoundModule, around: Surroundings) -> int:
    commented = next(filter(None, map(of_remark, _comments(module))), 0)
    return 4 * commented + around.score(module.start, module.end) + around.file_score(module.name)


def _attempts_by_module(
    modules: Sequence[FoundModule], attempts: Sequence[Attempt]
) -> dict[FoundModule, list[Attempt]]:
    own: dict[FoundModule, list[Attempt]] = {module: [] for module in modules}
    signatures = {module: entry_points(module.content) for module in modules}
    sources = list(dict.fromkeys(a.compile.source for a in attempts if a.compile))
    interleaved = any(modules[0].start <= a.start < modules[-1].start for a in attempts)
    commands_lead = bool(attempts) and attempts[0].start < modules[0].start
    names = {_stem(module.name) for module in modules}

    def affinity(module: FoundModule, attempt: Attempt) -> int:
        source = attempt.compile.source if attempt.compile else None
        points = 20 * (module.start <= attempt.start < module.end) - 3 * module.lowered
        if source and _stem(source) in names:
            points += 10 if _stem(source) == _stem(module.name) else -10
        elif len(sources) == len(modules) and attempt.compile and not interleaved:
            points += sources.index(source) == modules.index(module)
        if source and cues.of_name(source) * cues.of_name(module.name or "") < 0:
            points -= 2
        if interleaved or commands_lead:
            earlier = sum(m.start <= attempt.start for m in modules)
            points += 2 * (modules.index(module) == earlier - (not commands_lead))
        return points + _fit(signatures[module], attempt.run)

    for attempt in attempts:
        points = [affinity(module, attempt) for module in modules]
        for module, value in zip(modules, points, strict=True):
            if value == max(points):
                own[module].append(attempt)
    return own


def _stem(name: str | None) -> str | None:
    return name and name.lower().removesuffix(".txt").removesuffix("bc").removesuffix(".mlir")


def _fit(functions: dict[str, Signature], run: RunCommand | None) -> int:
    if run is None or not functions:
        return 0
    if run.function and run.function not in functions:
        return -8
    called = [functions[run.function]] if run.function else list(functions.values())[:20]
    if not run.inputs or any(function.arguments is None for function in called):
        return 0
    return 2 if any(accepts(function.arguments or [], run.inputs) for function in called) else -4


def _best(attempts: Sequence[Attempt], notes: list[str]) -> Attempt:
    if not attempts:
        return Attempt(None, None)
    # A bare mention, such as "iree-compile a.mlir" in a sentence, yields to a full command.
    ranked = sorted(
        attempts, key=lambda a: (-a.score, not (a.compile and a.compile.flags), not a.run)
    )
    best = ranked[0]
    if rivals := [a for a in ranked if a.request() != best.request()]:
        calls = [attempt.request() for attempt in attempts]
        place = f"number {calls.index(best.request()) + 1} of {len(calls)}"
        if best.score > rivals[0].score:
            notes.append(f"The report has several commands: took {place}, which seems to fail.")
        else:
            notes.append(
                f"The report has several commands and does not say which fails: took {place}. "
                "Put '# fails' on the line above the right one."
            )
    return best


def _borrow(choice: Choice, module: FoundModule, attempts: Sequence[Attempt]) -> None:
    """Reporters give the commands once, and say that the other module is treated alike."""
    compiled = [attempt for attempt in attempts if attempt.compile]
    if not compiled:
        return
    lent = max(compiled, key=lambda attempt: attempt.score)
    run = choice.attempt.run
    if run is None and _fit(entry_points(module.content), lent.run) >= 0:
        run = lent.run
    choice.attempt = Attempt(lent.compile, run)
    choice.notes.append("No compile command names this module: took the flags of another's.")


def _why(module: FoundModule, rivals: Sequence[FoundModule], clear: bool) -> str:
    count = len(rivals) + 1
    place = 1 + sum(rival.start < module.start for rival in rivals)
    which = f"number {place}" + (f" ({module.name})" if module.name else "")
    if clear:
        return f"The report has {count} modules: took {which}, which seems to be the failing one."
    return (
        f"The report has {count} modules and does not say which fails: took {which}. "
        "Write 'This fails:' on the line above the right one."
    )
