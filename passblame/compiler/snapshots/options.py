"""Recovers a pass's options on releases whose banners do not print them."""

import re
from collections.abc import Mapping

from passblame.compiler.job import Job
from passblame.compiler.snapshots.compilation import fresh_folder, local
from passblame.compiler.snapshots.segment import Segment

Options = Mapping[str, str]

_NOT_TEXTUAL = ("target-registry",)
_LIKELY_NUMBERS = ("0", "1", "2", "3", "4", "5", "32", "64")
_BACKEND = re.compile(r'#hal\.executable\.target<"([\w-]+)"')
_PIPELINE = re.compile(r'\bmlir_reproducer: \{.*?\bpipeline: "((?:[^"\\]|\\.)*)"', re.DOTALL)
_OLD_PIPELINE = re.compile(r"^// configuration:.*?-pass-pipeline=(['\"])(.*?)\1", re.MULTILINE)


def embedded_pipeline(text: str) -> str | None:
    """The pipeline that an MLIR crash reproducer carries."""
    metadata = text.rfind("{-#")
    if metadata >= 0 and (found := _PIPELINE.search(text, metadata)):
        return re.sub(r"\\([0-9A-Fa-f]{2}|.)", _unescaped, found[1]).strip() or None
    found = _OLD_PIPELINE.search(text)
    return (found[2].strip() or None) if found else None


def parse_options(text: str) -> dict[str, str]:
    """Reads `a=1 b={x y}`. Leaves out what cannot be given back to the pass."""
    words, depth = [""], 0
    for character in text:
        depth += (character in "{(") - (character in "})")
        if character == " " and not depth:
            words.append("")
        else:
            words[-1] += character
    pairs = (word.partition("=") for word in words if word)
    return {
        name: value if given else "true"
        for name, given, value in pairs
        if name not in _NOT_TEXTUAL and (value or not given)
    }


def format_options(options: Options) -> str:
    words = " ".join(f"{name}={value}" for name, value in options.items())
    return f"{{{words}}}" if words else ""


def options_in_pipeline(segment: Segment, pass_name: str) -> list[Options]:
    """The distinct options that the pass has in the segment's pipeline, as far as that is printed.

    Pipelines that a pass builds while it runs, such as the backends', are not.
    """
    pipeline = _pipeline(segment)
    found: list[Options] = []
    for use in re.finditer(rf"(?<![\w-]){re.escape(pass_name)}\{{", pipeline):
        end, depth = use.end(), 1
        while depth and end < len(pipeline):
            depth += (pipeline[end] == "{") - (pipeline[end] == "}")
            end += 1
        options = parse_options(pipeline[use.end() : end - 1])
        if options not in found:
            found.append(options)
    return found


def option_choices(job: Job, pass_name: str, ir: str) -> dict[str, list[str]]:
    """Values worth trying for each of the pass's options, from `iree-opt --help`."""
    finished = job.tools.run("iree-opt", ["--help"])
    entry = re.search(
        rf"^ {{6}}--{re.escape(pass_name)} .*\n((?:(?! {{2,6}}--).*\n)*)", finished.stdout, re.M
    )
    choices: dict[str, list[str]] = {}
    values: list[str] = []
    for line in entry[1].splitlines() if entry else ():
        if option := re.match(r" {8}--([\w-]+)(?:=<(.*?)>)?", line):
            numeric = re.fullmatch(r"u?(int|long)( long)?", option[2] or "")
            values = list(_LIKELY_NUMBERS) if numeric else [] if option[2] else ["true", "false"]
            if option[1] == "target":
                values = list(dict.fromkeys(_BACKEND.findall(ir)))
            choices[option[1]] = values
        elif value := re.match(r" +=([\w-]+) ", line):
            values.append(value[1])
    return choices


def _pipeline(segment: Segment) -> str:
    job = segment.job
    if segment.tool == "iree-opt":
        return " ".join(segment.flags)
    # iree-compile prints its pipeline only into a crash reproducer. It gets an empty module, and
    # a file to dump phases below, which fails.
    folder = fresh_folder(job, "options")
    empty, reproducer = folder / "empty.mlir", folder / "pipeline.mlir"
    empty.write_text("module {}\n")
    arguments = [
        local(job, empty),
        *segment.flags,
        f"--dump-compilation-phases-to={local(job, empty)}",
        f"--mlir-pass-pipeline-crash-reproducer={local(job, reproducer)}",
        *("-o", local(job, folder / "output.mlir")),
    ]
    job.tools.run("iree-compile", arguments)
    return embedded_pipeline(reproducer.read_text()) or "" if reproducer.exists() else ""


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code, 16)) if len(code) == 2 else {"n": "\n", "t": "\t"}.get(code, code)
