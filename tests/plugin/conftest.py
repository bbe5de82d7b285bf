import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from music21 import features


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


@pytest.fixture(scope="session")
def make_dataset():
    """Build a DataSet, serial by default, from tuples of ``addData``'s arguments."""

    def make(extractors, pieces, parallel=False):
        dataset = features.DataSet(classLabel="Folk Region", featureExtractors=extractors)
        dataset.runParallel = parallel
        for piece in pieces:
            dataset.addData(*piece)
        return dataset

    return make


@pytest.fixture(scope="session")
def values_of(make_dataset):
    """Run extractors over pieces in a stock DataSet, and return the rows as an array."""

    def values(extractors, pieces, parallel=False):
        dataset = make_dataset(extractors, [(piece,) for piece in pieces], parallel)
        dataset.process()
        return np.array([row[1:-1] for row in dataset.getFeaturesAsList()], dtype=float)

    return values


@pytest.fixture
def registry(monkeypatch):
    """Keep a test's registrations from outliving it."""
    monkeypatch.setattr(features.native, "featureExtractors", [*features.native.featureExtractors])
