import pytest

from passblame.compiler.phases import Phase
from passblame.compiler.snapshots import (
    Dumps,
    compile_with_phases,
)
from passblame.compiler.snapshots.irtext import ModuleText, canonical, same_ir
from passblame.compiler.snapshots.passes import PassList, record
from passblame.compiler.snapshots.roles import COPY_ON_WRITE
from passblame.compiler.snapshots.routes import routes
from tests.compiler.snapshots.support import (
    CPU,
    NEWEST,
    OLDEST,
    SIBLINGS,
    TWO_KERNELS,
    index_of,
    make_job,
)


@pytest.fixture(scope="module", params=[OLDEST, NEWEST])
def siblings(request, tmp_path_factory):
    return compile_with_phases(make_job(tmp_path_factory.mktemp("job"), SIBLINGS, request.param))


def essence(text):
    module = ModuleText(text)
    return canonical(module, module.top)


def assert_spliced_like_module_scope(passes):
    segment = passes.places[0].recording.segment
    log = segment.run("--mlir-print-ir-after-change", "--mlir-print-ir-module-scope", before=[])
    printed = {essence(entry.read()) for entry in log.entries} | {
        essence(segment.start.read_text())
    }
    for index, step in enumerate(passes.steps):
        assert essence(passes.snapshot(index).read_text()) in printed, step


def assert_snapshots_parse(passes):
    texts = [passes.snapshot(index).read_text() for index in range(-1, len(passes.steps))]
    (passes.job.tools.folder / "all.mlir").write_text("\n// -----\n".join(texts))
    finished = passes.job.tools.run("iree-opt", ["all.mlir", "--split-input-file", "-o", "out"])
    assert finished.ending == "ok", finished.stderr


@pytest.mark.parametrize("phase", ["input", "stream", "vm"])
def test_snapshots_are_what_the_compiler_would_print(siblings, phase):
    passes = Dumps(siblings).phase(Phase(phase))
    assert_spliced_like_module_scope(passes)
    assert_snapshots_parse(passes)
    last = passes.snapshot(len(passes.steps) - 1)
    assert same_ir(last.read_text(), siblings.phases[phase].read_text())


def test_copy_on_write_is_one_step_and_starts_updates_in_place(siblings):
    passes = Dumps(siblings).phase(Phase("stream"))
    boundary = index_of(passes, COPY_ON_WRITE)
    assert [step.pass_name for step in passes.steps].count(COPY_ON_WRITE) == 1
    assert [step.in_place for step in passes.steps] == [
        index >= boundary for index in range(len(passes.steps))
    ]
    assert passes.run_of(boundary) == 1


def test_runs_count_unchanged_ones_and_siblings_once(siblings):
    passes = Dumps(siblings).phase(Phase("stream"))
    name = "iree-util-simplify-global-accesses"
    runs = {}
    for index, step in enumerate(passes.steps):
        if step.pass_name == name:
            runs.setdefault(str(step.scope), []).append(passes.run_of(index))

    # Count them another way: on one function, with the text before and after each run.
    segment = passes.places[0].recording.segment
    entries = [e for e in segment.run(before=[name]).entries if e.banner.pass_name == name]
    texts = [text for entry in entries if 'sym_name = "main"' in (text := entry.read())]
    changed = {n + 1 for n in range(len(texts) // 2) if texts[2 * n] != texts[2 * n + 1]}
    assert changed
    assert changed <= set(runs["util.func @main"])
    assert max(map(max, runs.values())) <= len(texts) // 2
    assert runs["util.initializer"][0] == runs["util.func @main"][0]


def test_a_phase_can_be_dumped_from_the_source(siblings):
    *_, from_source = routes(siblings, Phase.FLOW)
    passes = PassList.of(record(from_source, in_place=False))
    assert from_source.earlier_phases == 5
    assert same_ir(
        passes.snapshot(len(passes.steps) - 1).read_text(), siblings.phases["flow"].read_text()
    )
    assert passes.steps[0].pass_name == Dumps(siblings).phase(Phase("flow")).steps[0].pass_name


def test_twin_kernels_of_two_variants_are_told_apart(tmp_path):
    flags = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-hal-local-target-device-backends=vmvx",
        CPU[1],
    ]
    compilation = compile_with_phases(make_job(tmp_path, TWO_KERNELS, flags=flags))
    assert_spliced_like_module_scope(Dumps(compilation).phase(Phase("executable-targets")))


@pytest.mark.parametrize("iree", [OLDEST, NEWEST])
def test_one_executable_is_dumped_without_the_others(tmp_path, iree):
    compilation = compile_with_phases(make_job(tmp_path, TWO_KERNELS, iree))
    name = "main_dispatch_1"
    assert name == "main_dispatch_1"
    passes = Dumps(compilation).executable(name)
    assert {step.phase for step in passes.steps} == {
        "executable-configurations",
        "executable-targets",
    }
    assert {step.scope.executable for step in passes.steps} == {name}
    assert_snapshots_parse(passes)

    def translated(path):
        module = ModuleText(path.read_text())
        return {op.symbol: canonical(module, op) for op in module.top.children}

    alone = translated(passes.snapshot(len(passes.steps) - 1))
    assert set(alone) == {"__device_0", name}
    assert alone[name] == translated(compilation.phases["executable-targets"])[name]
