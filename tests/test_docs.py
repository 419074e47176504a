"""The manual's examples run, and it names every flag."""

import re
import shlex
import shutil
import subprocess
import tomllib

import pytest
from helpers import COMMAND, ROOT, SAMPLES, command

from evalreport.analysis.catalog import METRICS
from evalreport.batch.plan import parsed
from evalreport.cli.commands import main

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
MANUAL = "\n".join(PAGES.values())


def examples(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", MANUAL)


def test_the_manual_and_the_commands_have_the_same_flags():
    flags = {
        name
        for each in main.commands.values()
        for option in each.params
        for name in option.opts
        if name.startswith("--")
    }
    prose = re.sub(r"(?s)```.*?```", "", MANUAL)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", prose)) - {"--help"} == flags - {"--output"}


def test_every_metric_is_defined():
    page = PAGES[ROOT / "docs" / "metrics.md"]
    assert [key for key in METRICS if f"`{re.sub('_(macro|micro|weighted)$', '', key)}`" not in page] == []


def test_links_lead_somewhere():
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"\]\(([^)#:]+)[)#]", text)]
    assert links and [link for path, link in links if not (path.parent / link).exists()] == []


@pytest.mark.parametrize(
    "line", [line for block in examples("sh") for line in block.splitlines() if line.startswith("evalreport")]
)
def test_commands(tmp_path, line):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    line, _, status = line.partition("  # exit status ")
    assert command(*shlex.split(line)[1:], status=int(status or 0), cwd=tmp_path).stdout


def test_the_tutorial_quotes_what_its_commands_print():
    walk, _, _ = PAGES[ROOT / "docs" / "tutorial.md"].partition("## Recipes")
    quoted = []
    for line, prose in re.findall(r"(?s)```sh\nevalreport (.*?) -o report.pdf.*?```(.*?)(?=```|$)", walk):
        done = subprocess.run([*COMMAND, *shlex.split(line)], capture_output=True, encoding="utf-8", cwd=ROOT)
        printed = " ".join(done.stdout.split())
        for figure in re.findall(r"\d+\.\d(?=%)|\d+ of (?:the )?\d+", prose):
            quoted.append(figure)
            assert figure.replace("the ", "") in printed.replace("of the ", "of "), line
    assert len(quoted) > 8


def test_python_and_toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code in examples("python"):
        exec(code, {})
    assert (tmp_path / "report.pdf").exists()
    for text in examples("toml"):
        (tmp_path / "c.toml").write_text(text)
        assert parsed([], {"config": "c.toml"}).models.keys() == tomllib.loads(text)["models"].keys()
