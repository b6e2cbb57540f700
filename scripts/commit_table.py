"""Renews the table that places a commit of IREE's between two releases.

python scripts/commit_table.py IREE_CHECKOUT [--branch origin/main]
"""

import argparse
import subprocess
import sys
from pathlib import Path

from passblame.compiler.toolchain.builds import DIGITS, TABLE
from passblame.compiler.toolchain.versions import BUILDS

_A_LINE = 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path, help="a clone of iree-org/iree, with its history")
    parser.add_argument("--branch", default="main")
    args = parser.parse_args()
    first = next(iter(BUILDS.values())).commit
    log = ["rev-list", "--first-parent", "--reverse", f"{first}^..{args.branch}", "--"]
    listed = subprocess.run(["git", "-C", args.checkout, *log], stdout=subprocess.PIPE, text=True)
    if listed.returncode:
        sys.exit(f"{args.checkout} does not hold IREE's history from {first} to {args.branch}.")
    commits = [commit[:DIGITS] for commit in listed.stdout.split()]
    lines = (" ".join(commits[at : at + _A_LINE]) for at in range(0, len(commits), _A_LINE))
    TABLE.write_text("".join(f"{line}\n" for line in lines))
    print(f"Wrote {len(commits):,} commits to {TABLE}.")


if __name__ == "__main__":
    main()
