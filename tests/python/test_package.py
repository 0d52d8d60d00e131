"""Installing, the types, the manual's examples and the notebooks."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import ROOT

import socc

BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def run(*arguments, **options):
    done = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_command_and_the_module(source, project):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    target = os.environ["SOCC_WHEEL"] if source == "wheel" else f"git+{ROOT.as_uri()}"
    programs = project / "venv/bin"
    run(sys.executable, "-m", "venv", "venv")
    run(programs / "pip", "install", target)
    assert run(programs / "pip", "freeze").count("\n") == 1
    spec, alone = "fixtures/leak3_reposts.spec", {"PATH": str(programs)}
    assert run("socc", "check", spec, env=alone).startswith("leak: 0.19 = 19/100")
    script = f"import socc; print(socc.load('{spec}').check('leak').exact)"
    assert run("python", "-c", script, env=alone) == "19/100\n"


def test_the_stubs_fit_the_module():
    assert "Success" in run(sys.executable, "-m", "mypy.stubtest", "socc")


def test_every_public_name_has_a_docstring():
    for own in map(vars(socc).get, socc.__all__):
        members = vars(own).items() if inspect.isclass(own) else ()
        methods = [it for name, it in members if name[0] != "_" and inspect.isroutine(it)]
        assert all(it.__doc__ for it in (own, *methods)), own
    assert doctest.testmod(socc) == (0, 3)


@pytest.mark.parametrize("page", [it for it in PAGES if "```pycon" in it.read_text()], ids=str)
def test_the_examples_of_the_manual(page):
    examples = ""
    for language, name, body in BLOCK.findall(page.read_text()):
        if language == "pycon":
            examples += body + "\n"
        elif name and name != "fragment":
            Path(name).write_text(body)
    test = doctest.DocTestParser().get_doctest(examples, {}, page.name, None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.DocTestRunner(optionflags=flags).run(test).failed == 0


@pytest.mark.parametrize(("name", "page"), [("leak", "Who receives"), ("audit", "erasure")])
def test_the_notebooks(name, page, project):
    notebook = nbformat.read(ROOT / f"docs/notebooks/{name}.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": project}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<iframe" in it.get("data", {}).get("text/html", "") for it in outputs)
    assert page in str(outputs)
