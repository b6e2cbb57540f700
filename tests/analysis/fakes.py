"""A compile that is only a script: each snapshot is a file that lists what is wrong with it."""

from dataclasses import replace
from types import SimpleNamespace

from passblame.analysis import runtime, timelines
from passblame.analysis.assembly import assemble
from passblame.analysis.checker import Checker
from passblame.analysis.facts import Facts, check_phases
from passblame.analysis.method import conclude
from passblame.analysis.plans import Plan
from passblame.analysis.reproduction import Reproduction
from passblame.compiler.job import Job
from passblame.compiler.phases import KERNEL_SOURCES, PHASES
from passblame.compiler.runs import Run
from passblame.compiler.runs.probed import ProbeError
from passblame.compiler.snapshots import FailingPass, Replay, Step
from passblame.compiler.snapshots.passes import Scope
from passblame.compiler.snapshots.printed import read_printed
from passblame.model.checked import Checked, Weighed, Weight
from passblame.model.findings import Finding, Kind
from passblame.model.questions import Check, CheckKernel, CheckKernels
from passblame.model.scenario import Call, KernelName, Scenario
from passblame.sandbox import Ending
from passblame.sandbox.reader import ReaderError
from passblame.verdict import Failure

CALL = Call("main", ("4xf32=1",))
KERNEL = KernelName("exe", "cpu", "kernel")
RIGHT, MATCHED = Run(), Run(matched=True)
ABORTS = Run(Failure(stage="run", kind="error", message="OUT_OF_RANGE", signature="abort"))
WRONG = Run(Failure(stage="run", kind="wrong_output", message="it differs", signature="values"))


def _found(word, kind, weight=Weight.FIRM, **fields):
    return Weighed(Finding(kind, word, 1, 2, "", f"{word} is wrong", rule=word), weight, **fields)


FINDINGS = {
    "size": _found("size", Kind.BINDING_SIZE),
    "early": _found("early", Kind.BINDING_SIZE, early=True),
    "contents": _found("contents", Kind.BINDING_CONTENTS, comparison="result 0"),
    "suspect": _found("suspect", Kind.BINDING_CONTENTS, Weight.SUSPECT),
    "overwritten": _found("overwritten", Kind.BINDING_CONTENTS, Weight.SILENT),
    "count": _found("count", Kind.WORKGROUP_COUNT, kernel=KERNEL),
}


def checked_as(state):
    words = state.split()
    unknown, cut = "unknown" in words, "cut" in words
    return Checked(
        findings=tuple(FINDINGS[word] for word in words if word in FINDINGS),
        checked={Kind.BINDING_SIZE: 20},
        unknown={Kind.BINDING_SIZE: 1} if unknown or cut else {},
        reasons=("some.op",) * unknown + ("a long loop",) * cut,
        uncompared=("result 0",) * ("uncompared" in words),
        complete=not unknown,
        out_of_steps=cut,
        past_early_trips=cut,
    )


class ScriptedPasses:
    def __init__(self, script, phase, start, states):
        self.job, self.starts_in_place = script.job, False
        self.states = [start, *states.values()]
        scope = Scope((("builtin.module", None),))
        self.steps = [Step(n, phase, "", scope, False, s == "fails") for n, s in states.items()]
        self._paths = [script.write(state) for state in self.states]

    def snapshot(self, index):
        return self._paths[index + 1]

    def run_of(self, index):
        return 1


class Script:
    """Stands in for the compiler's dumps, and for the reader.

    `host` has, for some phases, the state after each pass. A state lasts until the next.
    """

    def __init__(self, folder, host, kernel, source, replays_as):
        tools = SimpleNamespace(toolchain=SimpleNamespace(version="3.14.0"))
        self.job, self._folder, self._replays_as = Job(tools, folder, ()), folder, replays_as
        self._source, self._passes, self._failed, ends = self.write(source), {}, None, {}
        for phase in PHASES:
            passes = self._passes[phase] = ScriptedPasses(self, phase, source, host.get(phase, {}))
            source = passes.states[-1]
            if source == "fails":
                self._failed = passes
                break
            ends[phase] = self.write(source)
        self._kernel = ScriptedPasses(self, PHASES[-3], "", kernel)
        ending = Ending.ERROR if self._failed else Ending.OK
        finished = SimpleNamespace(ending=ending, status=int(ending is Ending.ERROR), stderr="")
        self.compilation = SimpleNamespace(job=self.job, phases=ends, finished=finished)

    def write(self, state):
        path = self._folder / f"{len(list(self._folder.iterdir()))}.mlir"
        path.write_text(state)
        return path

    def source(self):
        return self._source

    def phase(self, phase, rough=False, to_blame=False):
        return self._passes[phase]

    def executable(self, name):
        return self._kernel

    def failing_pass(self):
        failure = Failure(stage="compile", kind="error", message="no", signature="error")
        name = self._failed.steps[-1].pass_name
        printed = read_printed("error: 'some.op' op no" if name == "objects-to-an-op" else "")
        return FailingPass(self._failed, len(self._failed.steps) - 1, failure, printed)

    def replay(self, passes, index):
        state = passes.states[index + 1] if self._replays_as is None else self._replays_as
        return Replay("iree-opt", passes.snapshot(index - 1), self.write(state), None, None, True)

    def ask(self, question):
        raise ReaderError("a script has no IR")

    def check(self, question):
        if isinstance(question, CheckKernels):
            return checked_as(self._kernel.states[-1])
        if isinstance(question, CheckKernel):
            return checked_as(question.path.read_text())
        is_trace = isinstance(question, Check)
        return checked_as(question.snapshot.path.read_text() if is_trace else "")


def scripted(folder, monkeypatch):
    def no_probes(*arguments):
        raise ProbeError("a script has no runtime")

    def verdict_of(host=None, *, kernel=None, source="", run=RIGHT, replays_as=None):
        script = Script(folder, host or {}, kernel or {}, source, replays_as)
        monkeypatch.setattr(timelines, "replay", script.replay)
        monkeypatch.setattr(runtime, "with_probes", no_probes)
        ends = script.compilation.phases
        checker = Checker(script, ends, Scenario((CALL,)), forms=ends.get(KERNEL_SOURCES))
        facts = Facts(job=script.job, plan=Plan((CALL,)), dumps=script, checker=checker)
        facts = replace(check_phases(facts), reproduction=Reproduction(CALL, run))
        return assemble(facts, conclude(facts))

    return verdict_of
