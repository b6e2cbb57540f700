import re
import subprocess
from itertools import pairwise

from passblame.compiler.toolchain import release
from passblame.compiler.toolchain.builds import TABLE, Neighbours, place_of_commit
from passblame.compiler.toolchain.versions import BUILDS
from passblame.request import DEFAULT_RELEASE


def test_the_table_has_the_releases_in_their_order():
    commits = TABLE.read_text().split()
    assert len(set(commits)) == len(commits)
    listed = [name for name, build in BUILDS.items() if build.commit in commits]
    assert listed == list(BUILDS)[: len(listed)]
    for older, newer in pairwise(listed):
        at = commits.index(BUILDS[newer].commit)
        assert place_of_commit(commits[at - 1]) == Neighbours(older, newer)
        assert place_of_commit(commits[at]).release == newer


def test_a_releases_day_and_commit_are_those_that_its_compiler_gives():
    said = subprocess.check_output([release(DEFAULT_RELEASE).tool("iree-compile"), "--version"])
    day, commit = re.search(r"rc(\d{8}) @ (\w{7})", said.decode()).groups()
    build = BUILDS[DEFAULT_RELEASE]
    assert (f"{build.day:%Y%m%d}", build.commit) == (day, commit)
