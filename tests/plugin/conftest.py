import os
import shutil
import subprocess
from pathlib import Path

import pytest


def require(found, program):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="session")
def weka():
    """Run a Weka class and return its output."""
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    require(shutil.which("java") and Path(jar).exists(), "Weka (set WEKA_JAR)")

    def call(*arguments):
        done = run("java", "-Dfile.encoding=UTF-8", "-cp", jar, *arguments)
        assert "exception" not in done.stderr.lower(), done.stderr  # Weka exits 0 on errors.
        return done.stdout

    return call


@pytest.fixture(scope="session")
def orange():
    """Run a script in Orange's interpreter and return its output."""
    python = os.environ.get("ORANGE_PYTHON")
    require(python and shutil.which(python), "Orange (set ORANGE_PYTHON)")
    return lambda script, *arguments: run(python, "-c", script, *arguments).stdout
