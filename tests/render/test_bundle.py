import subprocess

import pytest

from passblame import Outcome, RequestError, Verdict
from passblame.render import prepare_out, terminal, write_bundle
from passblame.verdict import Evidence

BLAMING = Verdict(
    outcome=Outcome.PASS_DIVERGED,
    summary="Broken.",
    evidence=Evidence(excerpt="-a", command="cat reproducer.mlir"),
)
CLEAN = Verdict(outcome=Outcome.NO_DIVERGENCE, summary="Fine.")


def listing(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


def replayed(out):
    return subprocess.check_output([out / "replay.sh"], cwd="/", text=True)


def test_a_bundle_replays_from_anywhere(tmp_path):
    out, source = tmp_path / "a b" / "out", tmp_path / "source"
    source.write_text("module {}")
    write_bundle(out, BLAMING, {"reproducer.mlir": source, "pass.diff": "-a"})
    assert listing(out) == [
        "pass.diff",
        "replay.sh",
        "reproducer.mlir",
        "verdict.json",
        "verdict.txt",
    ]
    assert Verdict.model_validate_json((out / "verdict.json").read_text()) == BLAMING
    assert (out / "verdict.txt").read_text() == terminal(BLAMING, verbose=True)
    assert replayed(out) == "module {}"


def test_stale_files_go_and_the_users_stay(tmp_path):
    (tmp_path / "input.mlir").write_text("same")
    files = {"input.mlir": "same", "before.mlir": "b", "after.mlir": "a"}
    write_bundle(tmp_path, BLAMING, files)
    (tmp_path / "after.mlir").write_text("edited by the user")
    write_bundle(tmp_path, CLEAN, {})
    assert listing(tmp_path) == ["after.mlir", "input.mlir", "verdict.json", "verdict.txt"]
    assert "Fine." in (tmp_path / "verdict.txt").read_text()


def test_a_users_file_of_our_name_is_kept(tmp_path, caplog):
    (tmp_path / "reproducer.mlir").write_text("theirs")
    for contents in ("first", "second"):
        write_bundle(tmp_path, BLAMING, {"reproducer.mlir": contents})
    assert (tmp_path / "reproducer.mlir").read_text() == "theirs"
    assert replayed(tmp_path) == "second"
    assert "ours is passblame-reproducer.mlir" in caplog.text


def test_a_link_is_not_written_through(tmp_path):
    (tmp_path / "verdict.txt").symlink_to(tmp_path / "elsewhere")
    write_bundle(tmp_path, CLEAN, {})
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_of_ours_that_became_the_module_is_kept(tmp_path):
    write_bundle(tmp_path, BLAMING, {"reproducer.mlir": "module {}"})
    prepare_out(tmp_path, keep=[tmp_path / "reproducer.mlir"])
    write_bundle(tmp_path, CLEAN, {})
    assert (tmp_path / "reproducer.mlir").read_text() == "module {}"


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(RequestError, match="it is a file"):
        prepare_out(tmp_path / "out")


def test_a_script_names_our_files_where_the_users_have_their_names(tmp_path):
    (tmp_path / "reduced.mlir").write_text("the user's")
    (tmp_path / "x.bin").write_text("the user's")
    files = {"check.sh": "tool reduced.mlir '--input=2xi8=@x.bin'", "reduced.mlir": "", "x.bin": ""}
    write_bundle(tmp_path, Verdict(outcome=Outcome.UNEXPLAINED, summary=""), files)
    script = "tool passblame-reduced.mlir '--input=2xi8=@passblame-x.bin'"
    assert (tmp_path / "check.sh").read_text() == script
