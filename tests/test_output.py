import errno
import os

import pytest

from music21_pulse import PulseError
from music21_pulse.output import replacing


def write(path, text, failure=None):
    with replacing(path) as scratch:
        scratch.write_text(text)
        if failure:
            raise failure


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), PulseError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    write(tmp_path / "table.csv", "old")
    with pytest.raises(raised):
        write(tmp_path / "table.csv", "half", failure)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"table.csv": "old"}


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_a_link_and_a_files_mode_survive(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    write(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(PulseError, match=r"nowhere.model.json: cannot write: No such file"):
        write(tmp_path / "nowhere" / "model.json", "")
