import html
import textwrap
from pathlib import Path

import pytest

from passblame.errors import RequestError
from passblame.reports import read_report
from tests.reports.support import BAD, COMMANDS, CPU, GOOD, fence, located, module

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*/*/*.mlir"))
DUMP = "// -----// IR Dump After CSE (cse) //----- //\n" + module("dumped")
STREAM = (
    "util.func public @main(%a: !stream.resource<*>) -> !stream.resource<*> {\n"
    "  util.return %a : !stream.resource<*>\n}\n"
)


def quoted(text):
    return "".join(f"> {line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(BAD, id="alone"),
        pytest.param(fence(BAD), id="no tag"),
        pytest.param(fence(BAD, "python"), id="wrong tag"),
        pytest.param(fence(BAD, 'MLIR title="a.mlir"'), id="tag with a title"),
        pytest.param(f"~~~~ llvm\n{BAD}~~~~\n", id="tildes"),
        pytest.param(f"````\n{BAD}````\n", id="long fence"),
        pytest.param(f"```mlir\n{BAD}", id="fence left open"),
        pytest.param(f"```sh\n{COMMANDS}\n```mlir\n{BAD}```", id="earlier fence left open"),
        pytest.param(f"The IR is ```mlir\n{BAD.rstrip()}``` and it fails.", id="glued fences"),
        pytest.param(f"```{BAD}```", id="code on the fence's line"),
        pytest.param(f"`{BAD.rstrip()}`", id="single backticks"),
        pytest.param(f"<details><summary>IR</summary>{fence(BAD)}</details>", id="details"),
        pytest.param(f"<details>\n<summary>IR</summary>\n{BAD}</details>", id="bare details"),
        pytest.param(f"<pre><code>{html.escape(BAD)}</code></pre>", id="html"),
        pytest.param("1. Save this:\n" + textwrap.indent(fence(BAD), "   "), id="in a list"),
        pytest.param("Save this:\n\n" + textwrap.indent(BAD, "    "), id="indented"),
        pytest.param("From the chat:\n" + quoted(fence(BAD)), id="quoted"),
        pytest.param(fence(BAD).replace("\n", "\r\n"), id="crlf"),
        pytest.param(BAD.replace("  ", "\xa0\xa0"), id="no-break spaces"),
        pytest.param(fence(BAD).encode("utf-16"), id="utf-16"),
        pytest.param(f"Caf\xe9:\n{BAD}".encode("cp1252"), id="cp1252"),
        pytest.param(fence(f"cat > a.mlir <<'EOF'\n{BAD}EOF\n{COMMANDS}", "sh"), id="heredoc"),
        pytest.param(fence(f"$ cat a.mlir\n{BAD}$ {COMMANDS}", "console"), id="cat"),
        pytest.param(fence(f"echo '{BAD.rstrip()}' | iree-compile - {CPU}"), id="echo"),
        pytest.param(fence(f"MLIR='{BAD.rstrip()}'"), id="shell variable"),
        pytest.param(fence(html.escape(BAD)), id="escaped for html"),
        pytest.param(BAD.replace("<", "\\<").replace(">", "\\>"), id="escaped for markdown"),
        pytest.param(
            fence("".join(f"{n:6}\t{line}" for n, line in enumerate(BAD.splitlines(True), 1))),
            id="line numbers",
        ),
        pytest.param(fence("--- /dev/null\n" + textwrap.indent(BAD, "+"), "diff"), id="patch"),
        pytest.param(
            fence('>>> import iree\n>>> s = """\n' + textwrap.indent(BAD + '"""', "... ")),
            id="python prompts",
        ),
        pytest.param(f"Here it is: {BAD.rstrip()} and then I run it.", id="glued sentences"),
        pytest.param(f"This one aborts.\n{BAD}It should double them.\n", id="rendered"),
        pytest.param(f"<!--\nFor example:\n{GOOD}-->\n{BAD}", id="template's comment"),
        pytest.param(fence(DUMP) + fence(BAD), id="after a dump"),
        pytest.param(f"{DUMP}\nThe input was\n{BAD}", id="after a rendered dump"),
        pytest.param(fence(STREAM) + fence(BAD), id="after lowered IR"),
        pytest.param(fence(GOOD.replace("%y = ", "...\n  %y = ")) + fence(BAD), id="ellipsis"),
        pytest.param(
            f"func.func @main(%x: i32) {{\nis the start, and all of it is\n{BAD}", id="cut"
        ),
        pytest.param(
            fence(f"a.mlir:1:1: error: failed\n{BAD.splitlines()[0]}\n^\n") + fence(BAD),
            id="after a diagnostic",
        ),
        pytest.param(
            fence(f"a.mlir:1:1: note: see current operation:\n{GOOD}") + fence(BAD),
            id="after the current operation",
        ),
    ],
)
def test_finds_the_module(text):
    assert read_report(text).module == BAD


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_a_real_module_comes_back_whole_from_between_paragraphs(path):
    source = path.read_text()
    report = read_report(f"What happened?\nIt aborts.\n\n{source}\nVersion information\n3.11.0\n")
    assert (report.module.strip(), report.iree) == (source.strip(), "3.11.0")


def test_locations_on_both_sides_belong_to_the_module():
    assert read_report(f"Details\n{located()}Run it, and it aborts.").module == located()


def test_locations_that_a_paragraph_parts_from_their_module_are_joined():
    text = located().replace("} loc(#loc)\n#", "} loc(#loc)\n\nThe locations, if they help:\n\n#")
    report = read_report(text.replace('"x")\nmodule', '"x")\nAnd the module itself:\nmodule'))
    assert report.module == located()
    assert any("Joined" in note for note in report.notes)


def test_two_located_modules_in_a_row_keep_their_own_aliases():
    report = read_report(f"{located(8)}{located(4)}\n{COMMANDS}")
    assert report.module == located(4)


def test_missing_locations_become_unknown():
    report = read_report(located().partition("#loc = ")[0])
    assert report.module.startswith("#loc3 = loc(unknown)\n#loc = loc(unknown)\n")


def test_functions_globals_and_resources_stay_together():
    text = (
        "#map = affine_map<\n  (d0) -> (d0)>\n!t = tensor<4xi32>\n\n"
        "util.global private @g = dense_resource<w> : !t\n\n"
        + module("helper").replace("func.func", "func.func private")
        + "\n// The entry point {\n"
        + BAD.replace(") ->", ")\n    ->")
        + '\n{-#\n  dialect_resources: {\n    builtin: { w: "0x0400" }\n  }\n#-}\n'
    )
    assert read_report(f"See:\n{text}Thanks!").module == text


def test_the_generic_form():
    text = (
        '"builtin.module"() ({\n  "func.func"() <{function_type = () -> (), sym_name = "f"}> ({\n'
        '    "func.return"() : () -> ()\n  }) : () -> ()\n}) : () -> ()\n'
    )
    assert read_report(f"It crashes on\n{text}every time.").module == text


def test_lowered_ir_is_an_input_when_the_command_resumes_from_it():
    text = f"The dump after the stream phase:{fence(STREAM)}"
    assert read_report(text).module is None
    assert read_report(f"{text}`iree-compile s.mlir --compile-from=stream`").module == STREAM


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "is empty"),
        ("It crashes.", "has no module"),
        (fence(COMMANDS), "Add a.mlir, whole"),
        (fence(DUMP), "only fragments or IR dumps"),
        (fence(BAD.replace("}\n", "")), "only fragments"),
        (fence("%0 = arith.addi %a, %b : i32"), "only fragments"),
        (fence(BAD.replace("%y = ", "// ...\n  %y = ")), "only fragments"),
        (fence(BAD.replace("  %y", "+ %y"), "diff"), "only fragments"),
        (fence(BAD.replace("%x, %x", "%x, %x {m = #map}")), "uses #map without"),
        ("[a.zip](https://github.com/user-attachments/files/1/a.zip)", "Did not fetch a.zip"),
    ],
)
def test_without_a_module_it_says_what_to_add(text, advice):
    report = read_report(text)
    assert report.as_json()["module"] is None
    assert advice in report.notes[0]
    with pytest.raises(RequestError, match=advice):
        report.to_request()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("It is at https://files.example/models/a.mlir", "not from files.example"),
        ("See https://drive.google.com/file/d/1/view", "not from drive.google.com"),
        (fence("exported = aot.export(Model(), x)", "python"), "save_mlir"),
        (fence("f = jax.jit(g)", "python"), "as_text"),
        ("I used resnet.onnx", "iree-import-onnx"),
    ],
)
def test_a_module_out_of_reach_gets_its_own_advice(text, advice):
    assert advice in read_report(text).missing


def test_a_module_that_markdown_ran_into_one_line_keeps_all_its_items():
    words = located().split()
    report = read_report(f"It aborts: {' '.join(words)} Then I ran it.")
    assert report.module.split() == words
