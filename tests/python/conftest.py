"""These tests run on an installed wheel, which `scripts/test-python` builds."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
COMMAND = Path(sys.executable).with_name("socc")


def command(*arguments, **options):
    arguments = [COMMAND, *map(str, arguments)]
    return subprocess.run(arguments, capture_output=True, text=True, check=False, **options)


def command_json(*arguments):
    run = command(*arguments, "--json")
    return json.loads(run.stdout), run.returncode


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Each test works in a folder of its own, outside the checkout, with the fixtures in it."""
    shutil.copytree(FIXTURES, tmp_path / "fixtures", ignore=shutil.ignore_patterns("compat"))
    monkeypatch.chdir(tmp_path)
    return tmp_path
