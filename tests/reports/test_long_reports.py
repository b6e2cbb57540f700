"""Whole reports, in which the pieces get in each other's way."""

import pytest

from passblame.reports import read_report
from tests.reports.support import BAD, CPU, GENERIC, GOOD, located

RENDERED = f"""\
Abort (OUT_OF_RANGE) when a key is drawn alone; batches are fine #1234
Open
someone opened this issue last week · 2 comments
What happened?
An exported program compiles cleanly and then aborts when invoked:

iree/hal/command_buffer_validation.c:143: OUT_OF_RANGE; at least one command
attempted to access an address outside of the valid bound buffer range
(length=549755813984, binding offset=0, binding length=192)

The length is 2**39 + 96, which doesn't look like an overflow. I split this out of #1233.
func.call @closed_call is inlined early, so it's not that. On 3.11.0, `func.func @main(` matters.

lanes\tresult
1\taborts
2\tok

It is the same with --iree-hal-target-backends=vmvx, and --iree-opt-level=O3 makes no difference.

Steps to reproduce your issue
iree-compile --iree-input-type=stablehlo {CPU} \\
  {GENERIC} single.mlir -o single.vmfb
iree-run-module --device=local-task --module=single.vmfb --function=main \\
  --input="4xi32=0 7 0 7"
single.mlir (10 lines)
{located(4)}
The control, which has two lanes and is exact:

batch.mlir
{located(8)}
What component(s) does this issue relate to?
Compiler, Runtime

Version information
iree-base-compiler / iree-base-runtime 3.11.0 (IREE compiler version 3.11.0rc20260316 @ e4a3b0405d)
jax / jaxlib 0.10.2, Python 3.13.5, Linux 6.8 x86-64
Additional context
Python 3.12 is no different. I have not tried main.
"""

LIST = f"""\
I've been porting a model from 3.8, where it was OK, and I'm now on `iree-base-compiler==3.11.0`.

1. Save as `ok.mlir`:
   ```
{GOOD}   ```
2. Check that it's fine:
   ```console
   me@box ~/repro % iree-compile ok.mlir --iree-input-type=stablehlo {CPU} -o m.vmfb
   me@box ~/repro % iree-run-module --module=m.vmfb --function=main --input=8xi32=1
   EXEC @main
   ```
3. Now shrink it (`shrunk.mlir`):
   ```
{BAD}   ```
4. Run `iree-compile shrunk.mlir --iree-input-type=stablehlo {CPU} {GENERIC} -o m.vmfb`
5. Run `iree-run-module --module=m.vmfb --function=main --input='4xi32=0 7 0 7'`
6. See the error

I ran it with `--mlir-print-ir-after-all`, and this looks suspicious:

```mlir
// -----// IR Dump After ScheduleAllocationPass: iree-stream-schedule-allocation //----- //
module {{
  util.func public @main(%a: !hal.buffer_view) -> !hal.buffer_view {{
    util.return %a : !hal.buffer_view
  }}
}}
```
"""

SCRIPT = f"""\
| | |
|--|--|
| OS | Windows 11 |
| Python | 3.12.4 |
| IREE | v3.11 |

```bat
@echo off
set IREE=C:\\Users\\me\\.venv\\Scripts
set FLAGS=--iree-input-type=stablehlo {CPU}
REM passes
%IREE%\\iree-compile.exe C:\\tmp\\m.mlir %FLAGS% --iree-hal-memoization=false -o C:\\tmp\\a.vmfb
%IREE%\\iree-run-module.exe --module=C:\\tmp\\a.vmfb --function=main "--input=4xi32=1"
REM crashes
%IREE%\\iree-compile.exe C:\\tmp\\m.mlir %FLAGS% ^
    {GENERIC} -o C:\\tmp\\b.vmfb
%IREE%\\iree-run-module.exe --module=C:\\tmp\\b.vmfb --function=main "--input=4xi32=0 7 0 7"
```

<details>
<summary><code>m.mlir</code></summary>

```llvm
{BAD}```
</details>
"""

LIT = f"""\
Found by a fuzzer at iree-org/iree@0123abcd; the 3.11.0 wheels do it too.

```
// RUN: iree-compile --iree-input-type=stablehlo {CPU} \\
// RUN:     {GENERIC} %s | \\
// RUN: iree-run-module --module=- --function=main --input="4xi32=0 7 0 7" | \\
// RUN: FileCheck %s

// CHECK-LABEL: EXEC @main
{BAD}```
"""


@pytest.mark.parametrize(
    ("text", "module"),
    [(RENDERED, located(4)), (LIST, BAD), (SCRIPT, BAD), (LIT, BAD)],
    ids=["rendered", "numbered steps", "batch file", "lit"],
)
def test_a_long_report(text, module):
    report = read_report(text)
    assert report.module.endswith(module)
    assert report.flags == ("--iree-input-type=stablehlo", CPU, GENERIC)
    assert (report.iree, report.function, report.inputs) == ("3.11.0", "main", ("4xi32=0 7 0 7",))


@pytest.mark.parametrize("fence", ["", "```"])
def test_the_middle_of_a_long_log_still_gives_its_module_command_and_release(fence):
    log = "[ 12%] runtime/src/iree/hal/buffer.c:582: OUT_OF_RANGE; after 3.2 s\n" * 2500
    pieces = [
        "Successfully installed iree-base-compiler-3.11.0",
        f"$ iree-compile a.mlir {CPU}",
        BAD,
    ]
    report = read_report(f"It fails:\n{fence}\n{log}" + "".join(f"{p}\n{log}" for p in pieces))
    assert (report.module, report.flags, report.iree) == (BAD, (CPU,), "3.11.0")
    assert any("In the middle of a long log, 4," in note for note in report.notes)
