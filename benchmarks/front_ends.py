"""Sweeps the common ops of each front end over their attributes, and lists the wrong lowerings.

    python benchmarks/front_ends.py [stablehlo] [onnx] [torch] [--iree 3.14.0] [--only REGEX]

Each program is one op, on seeded inputs with ties and both signs. It is compiled to the end of
input conversion, and that snapshot is held against the op's framework. Each that differs then gets
a whole analysis, with a real run, and its verdict is listed. `--keep` writes those as cases.
It needs the extra `references`, and PyTorch for the torch dialect.
"""

import argparse
import importlib
import json
import re
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from front_end_ops import Case

from passblame import Request, bisect
from passblame.compiler.job import Job
from passblame.compiler.snapshots.compilation import GENERIC, fresh_folder, local
from passblame.intake import prepare
from passblame.model.scenario import Call, Snapshot
from passblame.model.values import CompareValues, Execute, Program, Reference, Setting
from passblame.request import DEFAULT_RELEASE
from passblame.sandbox import Ending
from passblame.sandbox.reader import Reader, ReaderError

FRONT_ENDS = ("stablehlo", "onnx", "torch")
FLAGS = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")


def screen(job: Job, reader: Reader, case: Case) -> tuple[str, str]:
    folder = fresh_folder(job, "op")
    source, lowered = folder / "source.mlir", folder / "lowered.mlir"
    source.write_text(case.text)
    arguments = [local(job, source), *FLAGS, *GENERIC, "--compile-to=input"]
    if job.tools.run("iree-compile", [*arguments, "-o", local(job, lowered)]).ending != Ending.OK:
        return "not lowered", ""
    program, setting = Program(Snapshot(lowered)), Setting(narrowest=(("f64", "f32"),))
    reference = Reference(Program(Snapshot(source)), Call("main", case.inputs), setting)
    reference = replace(reference, rewritten=program)
    try:
        if blocked := reader.ask(Execute(reference)).blocked:
            return "no reference", blocked
        compared = reader.ask(CompareValues(reference, program))
    except ReaderError as error:
        return "no reference", str(error)
    if compared.finding:
        return "differs", compared.finding.message
    return ("agrees", "") if compared.compared else ("not compared", "; ".join(compared.reasons))


def examine(case: Case, release: str, keep: Path | None) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = keep / re.sub(r"\W+", "-", case.name).strip("-")[:150] if keep else Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "input.mlir").write_text(case.text)
        request = {"iree": release, "flags": FLAGS, "function": "main", "inputs": case.inputs}
        (folder / "case.json").write_text(json.dumps(request, indent=2) + "\n")
        verdict = bisect(Request(module=folder / "input.mlir", **request))
    named = verdict.culprit.name if verdict.culprit else ", ".join(verdict.suspects)
    return f"{verdict.outcome} {named}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("front_ends", nargs="*", help=f"any of: {', '.join(FRONT_ENDS)}")
    parser.add_argument("--iree", default=DEFAULT_RELEASE)
    parser.add_argument("--only", default="", help="the programs whose names match")
    parser.add_argument("--keep", type=Path, help="a folder for the programs that differ")
    parser.add_argument("--no-verdicts", action="store_true", help="skip the whole analyses")
    arguments = parser.parse_args()
    if unknown := set(arguments.front_ends) - set(FRONT_ENDS):
        parser.error(f"there is no front end {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as name:
        (empty := Path(name, "empty.mlir")).write_text("module {}\n")
        (folder := Path(name, "job")).mkdir()
        job = prepare(Request(module=empty, iree=arguments.iree), folder)
        with Reader(job.tools) as reader:
            for front_end in arguments.front_ends or FRONT_ENDS:
                tally: Counter[str] = Counter()
                for title, make in importlib.import_module(f"front_end_ops.{front_end}_").cases():
                    if not re.search(arguments.only, title):
                        continue
                    case = Case(title, *make())
                    grade, detail = screen(job, reader, case)
                    tally[grade] += 1
                    if grade == "differs" and not arguments.no_verdicts:
                        detail += f" => {examine(case, arguments.iree, arguments.keep)}"
                    if grade != "agrees":
                        print(f"{grade:12} {title}: {detail}", flush=True)
                counts = ", ".join(f"{count} {grade}" for grade, count in tally.most_common())
                print(f"{front_end}: {tally.total()} programs: {counts}", flush=True)


if __name__ == "__main__":
    main()
