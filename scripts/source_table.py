"""Renews the table that says which file implements each pass.

python scripts/source_table.py IREE_CHECKOUT [--llvm DIR] [--stablehlo DIR] [--torch-mlir DIR]

A project whose folder is not given keeps its part of the table. For LLVM, any repository that
holds `mlir/` will do, since the links go to the commit that each release of IREE is built with.
"""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from passblame.compiler.sources import TABLE
from passblame.compiler.toolchain.versions import BUILDS

_LLVM = "third_party/llvm-project"
# Each with its repository, its place in IREE's tree, and the folders that hold its passes.
_OTHERS = {
    "llvm": ("iree-org/llvm-project", _LLVM, ("mlir/include", "mlir/lib")),
    "stablehlo": ("openxla/stablehlo", "third_party/stablehlo", ("stablehlo",)),
    "torch_mlir": ("llvm/torch-mlir", "third_party/torch-mlir", ("include", "lib")),
}
_DECLARED = re.compile(r'\bdef\s+(\w+)\s*:\s*\w*Pass\s*<\s*"([\w-]+)"')
_DERIVED = re.compile(r"\bpublic\s+(?:[\w:]+::\s*)?(\w+)Base\s*<")
_GENERATED = re.compile(r"#define GEN_PASS_DEF_(\w+)")
_NAMED = re.compile(r'getArgument\(\)[^{;]*\{\s*return\s+"([\w-]+)"')


def git(checkout: Path, *words: str) -> str:
    done = subprocess.run(["git", "-C", checkout, *words], capture_output=True)
    return done.stdout.decode(errors="replace")


class Reader:
    """Finds the passes of a commit. It reads each version of a file once, for all releases."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.known: dict[str, list[list]] = {}
        command = ["git", "-C", checkout, "cat-file", "--batch"]
        self.git = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def facts(self, blob: str) -> list[list]:
        if blob not in self.known:
            self.git.stdin.write(f"{blob}\n".encode())
            self.git.stdin.flush()
            size = self.git.stdout.readline().split()[-1]
            text = self.git.stdout.read(int(size) + 1) if size.isdigit() else b""
            patterns = (_DECLARED, _DERIVED, _GENERATED, _NAMED)
            self.known[blob] = [each.findall(text.decode(errors="replace")) for each in patterns]
        return self.known[blob]

    def passes(self, commit: str, folders: tuple[str, ...]) -> dict[str, str]:
        declared, found = [], {}
        derived, generated = defaultdict(list), defaultdict(list)
        for line in git(self.checkout, "ls-tree", "-r", commit, *folders).splitlines():
            blob, path = line.split(maxsplit=3)[2:]
            if not path.endswith((".td", ".cpp")) or re.search(r"/tests?/", path):
                continue
            declarations, classes, macros, names = self.facts(blob)
            declared += [(record, name, path) for record, name in declarations]
            found |= dict.fromkeys(names, path)
            for record in classes:
                derived[record].append(path)
            for macro in macros:
                generated[macro].append(path)
        for record, name, table in declared:
            if paths := derived[record] or generated[record.upper()]:
                # Several dialects have a pass of one class name, each beside its own table.
                found[name] = max(paths, key=lambda path: shared_folders(path, table))
        return found


def shared_folders(one: str, other: str) -> int:
    return len(set(Path(one).parent.parts) & set(Path(other).parent.parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path, help="a clone of iree-org/iree, with its history")
    for name, (repository, *_) in _OTHERS.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=Path, help=f"a clone of {repository}"
        )
    args = parser.parse_args()
    if not git(args.checkout, "ls-tree", "HEAD", "compiler"):
        parser.error(f"{args.checkout} is no clone of IREE")

    reader, own, pins = Reader(args.checkout), defaultdict(dict), []
    for release, build in BUILDS.items():
        commit = git(args.checkout, "rev-parse", "-q", "--verify", f"{build.commit}^{{commit}}")
        if not commit:
            print(f"The clone lacks {release}, so its newest commit stands in.")
        commit = commit.strip() or "HEAD"
        pins.append((release, git(args.checkout, "rev-parse", f"{commit}:{_LLVM}").strip()))
        for name, path in reader.passes(commit, ("compiler",)).items():
            if list(own[name].values())[-1:] != [path]:
                own[name][release] = path

    others = json.loads(TABLE.read_text())["others"] if TABLE.exists() else {}
    for name, (repository, place, folders) in _OTHERS.items():
        if checkout := getattr(args, name):
            commit = git(checkout, "rev-parse", "HEAD").strip()
            passes = Reader(checkout).passes(commit, folders)
            commits = [(pins[0][0], commit)]
            others[repository] = {"commits": commits, "place": place, "passes": passes}
    others[_OTHERS["llvm"][0]]["commits"] = pins
    passes = {name: list(paths.items()) for name, paths in sorted(own.items())}
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(paths)}" for name, paths in passes.items())
    rest = json.dumps(others, indent=0, sort_keys=True)
    TABLE.write_text(f'{{"iree": {{\n{rows}\n}},\n"others": {rest}}}\n')
    counts = ", ".join(f"{len(one['passes'])} of {name}" for name, one in others.items())
    print(f"Wrote {len(own)} passes of IREE's to {TABLE}, and {counts or 'no others'}.")


if __name__ == "__main__":
    main()
