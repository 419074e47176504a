import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from helpers import COMMAND, SAMPLES, Known, command, pdf_text, write
from processes import have_ended, wait_for, with_startup_code

from evalreport import OutputError, evaluate
from evalreport.cli import commands
from evalreport.cli.commands import main
from evalreport.core.files import write_atomically
from evalreport.results.document import FORMAT

K = Known()


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "p.csv", K.frame())


def test_without_an_output_it_prints_the_summary_and_how_the_file_was_read(table):
    shown = command(table, cwd=table.parent).stdout
    assert f"Gets {(K.truth == K.predicted).sum()} of 90 cases right" in shown
    assert "Truth       actual" in shown
    assert list(table.parent.iterdir()) == [table]


def test_standard_output_holds_the_json_alone(table, tmp_path):
    result = json.loads(command("report", table, "--verify", "-o", "-", "-o", tmp_path / "r.pdf").stdout)
    assert (result["format"], result["input"]["file"], result["verified"]) == (FORMAT, "p.csv", True)
    assert "Confusion matrix" in pdf_text(tmp_path / "r.pdf")


def test_the_summary_says_when_the_values_were_verified(table):
    assert "recomputed with scikit-learn" in command(table, "--verify").stdout
    assert "recomputed" not in command(table).stdout


def test_chinese_paths_and_a_terminal_that_is_not_utf8(tmp_path):
    (folder := tmp_path / "眼底 数据").mkdir()
    (folder / "预测.xlsx").write_bytes((SAMPLES / "predictions.xlsx").read_bytes())
    done = command(
        folder / "预测.xlsx",
        "-o",
        folder / "报告.pdf",
        env=os.environ | {"PYTHONIOENCODING": "cp437"},
        encoding="cp437",
    )
    assert "3\\u6591\\u7247" in done.stdout
    assert "预测.xlsx" in pdf_text(folder / "报告.pdf")


def test_names_cannot_steer_the_terminal(tmp_path):
    assert "\x1b" not in command(write(tmp_path / "p.csv", "y_true,y_pred\n\x1b[2Ja,b\nb,b\n")).stdout


def test_bad_input_leaves_older_outputs_alone(tmp_path):
    older = write(tmp_path / "r.pdf", "older")
    done = command(
        write(tmp_path / "p.csv", "y_true,y_pred\n0,1\n1,\n"), "-o", older, "-o", tmp_path / "r.json", status=1
    )
    assert "cell B3" in done.stderr and len(done.stderr.splitlines()) <= 3
    assert (older.read_text(), len(list(tmp_path.iterdir()))) == ("older", 2)


def test_an_output_that_cannot_be_replaced_stops_them_all(table, tmp_path):
    older = write(tmp_path / "r.json", "older")
    (tmp_path / "r.html").mkdir()
    assert "Cannot write" in command(table, "-o", older, "-o", tmp_path / "r.html", status=1).stderr
    assert (older.read_text(), len(list(tmp_path.iterdir()))) == ("older", 3)


def test_an_output_that_a_viewer_holds_as_on_windows(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    older = write(tmp_path / "r.json", "older")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OutputError, match="open in another program"):
        evaluate([0, 1], [0, 1]).save(older)
    assert (older.read_text(), list(tmp_path.iterdir())) == ("older", [older])


def test_a_private_output_stays_private(tmp_path):
    (older := write(tmp_path / "r.json", "older")).chmod(0o600)
    write_atomically({older: b"newer"})
    assert (older.read_text(), older.stat().st_mode & 0o777) == ("newer", 0o600)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "r.odt"], ".pdf"),
        (["--level", "95"], "--level"),
        (["--level", "0"], "--level"),
        (["--require", "acuracy>=0.5"], "Did you mean accuracy"),
        (["--rename", "cow=Cow"], "no class 'cow'"),
        (["--encoding", "klingon"], "not a known encoding"),
        (["--nonsense"], "No such option"),
    ],
)
def test_wrong_usage(table, flags, message):
    assert message in command(table, *flags, status=2).stderr


def test_an_output_that_is_an_input(tmp_path):
    table = write(tmp_path / "p.xlsx", K.frame())
    before = table.read_bytes()
    assert "one of the inputs" in command(table, "-o", "p.xlsx", cwd=tmp_path, status=2).stderr
    assert table.read_bytes() == before


def test_a_failed_requirement_still_writes_the_report(table, tmp_path):
    done = command(
        table,
        "--require",
        "accuracy>=0.99",
        "--require",
        "recall[*]>=0.99",
        "--require",
        "mcc>0",
        "-o",
        tmp_path / "r.json",
        status=3,
    )
    assert len(done.stderr.splitlines()) == 2
    assert [gate["passed"] for gate in json.loads((tmp_path / "r.json").read_text())["gates"]] == [False, False, True]
    command(tmp_path / "r.json", "-o", tmp_path / "r.html")
    command(tmp_path / "r.json", "--require", "accuracy>=0.5")
    assert "saved result" in command(tmp_path / "r.json", "--by", "site", status=2).stderr


def test_config_with_flags_winning_and_paths_from_its_folder(table, tmp_path):
    config = write(
        tmp_path / "c.toml", 'title = "Config"\nmodel-name = "v3"\noutput = ["out/r.json"]\n[rename]\ncat = "Cat"\n'
    )
    command(table, "--config", config, "--title", "Flag")
    shown = json.loads((tmp_path / "out" / "r.json").read_text())["presentation"]
    assert (shown["title"], shown["model_name"], shown["rename"]) == ("Flag", "v3", {"cat": "Cat"})
    assert (
        "Did you mean require" in command(table, "--config", write(config, 'requires = "accuracy>0"'), status=2).stderr
    )


def test_without_pango_the_error_says_how_to_get_it_and_html_still_works(table, tmp_path):
    environment = with_startup_code(
        tmp_path, "import cffi\ndef dlopen(*_): raise OSError('no such library')\ncffi.FFI.dlopen = dlopen\n"
    )
    done = command(table, "-o", tmp_path / "r.pdf", "-o", "-", env=environment, status=1)
    assert ("install" in done.stderr and "pango" in done.stderr, done.stdout) == (True, "")
    command(table, "-o", tmp_path / "r.html", env=environment)


def test_without_torch_the_error_gives_the_install_command(tmp_path):
    environment = with_startup_code(tmp_path, "import sys\nsys.modules['torch'] = None\n")
    assert 'pip install ".[torch]"' in command("score", "m.pt", tmp_path, env=environment, status=1).stderr


def test_help_loads_no_heavy_library():
    timings = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    ).stderr
    assert "click" in timings and "numpy" not in timings


@pytest.fixture
def waiting_for_input(tmp_path):
    """A command that waits to open its input, and its typesetter."""
    os.mkfifo(tmp_path / "p.csv")
    (tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    arguments = [*COMMAND, tmp_path / "p.csv", "-o", tmp_path / "r.pdf"]
    parent = psutil.Popen(arguments, env=environment, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: list((tmp_path / "scratch").glob("evalreport-*")))
    yield parent, wait_for(parent.children)
    if parent.poll() is None:
        parent.kill()
    parent.communicate()


def test_the_typesetter_does_not_outlive_a_killed_parent(waiting_for_input, tmp_path):
    parent, children = waiting_for_input
    parent.kill()
    wait_for(lambda: have_ended(children))
    assert list((tmp_path / "scratch").iterdir()) == []


def test_an_error_in_the_typesetter_reaches_the_terminal(table, tmp_path):
    environment = with_startup_code(
        tmp_path, "import pydyf\ndef write(*_, **__): raise KeyError('no ink')\npydyf.PDF.write = write"
    )
    done = subprocess.run([*COMMAND, table, "-o", tmp_path / "r.pdf"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "no ink" in done.stderr and "weasyprint" in done.stderr
    assert not (tmp_path / "r.pdf").exists()


def test_a_killed_typesetter_is_reported(table, tmp_path):
    environment = with_startup_code(tmp_path, "import os, pydyf\npydyf.PDF.write = lambda *_, **__: os._exit(9)")
    assert "lays out the PDF stopped" in command(table, "-o", tmp_path / "r.pdf", env=environment, status=1).stderr


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_standard_output_that_is_closed_or_full(table, tmp_path, redirection):
    def run(*arguments):
        shell = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, table, *arguments]
        return subprocess.run(shell, capture_output=True, text=True)

    done = run("-o", "-")
    assert done.returncode == 1 and done.stderr.startswith("Error: Cannot write to standard output")
    assert run("-o", tmp_path / "r.json", "--require", "accuracy>0.99").returncode == 3
    assert json.loads((tmp_path / "r.json").read_text())["input"]["rows"] == 90


def test_help_leads_with_examples_and_groups_the_options():
    text = CliRunner().invoke(main, ["report", "--help"]).output
    sections = {section.split(":")[0]: section for section in text.split("\n\n") if not section.startswith(" ")}
    assert text.index("Examples:") < text.index("--output")
    assert "--require" in sections["What a result is held to"]
    assert "--truth" not in sections["What a result is held to"]


def test_on_windows_only_the_files_are_expanded(tmp_path, monkeypatch):
    for name in ("a.csv", "b.csv", "[a].csv"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "platform", "win32")
    assert commands._expanded(["?.csv", "[a].csv", "gone.csv"]) == ["a.csv", "b.csv", "[a].csv", "gone.csv"]
