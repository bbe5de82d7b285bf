"""Pages to read in a browser: one for pieces, and one for a study.

Each is a single HTML file that loads nothing. ``templates/`` has their structure, and ``static/``
their style and script.
"""

from music21_pulse.classification.study import Study
from music21_pulse.errors import SettingError
from music21_pulse.models.base import Model
from music21_pulse.output import PathLike
from music21_pulse.pages.page import Page, check_page_path
from music21_pulse.pages.piece import piece_page
from music21_pulse.pages.study import study_page
from music21_pulse.reading import Parts, Source

__all__ = ["Page", "report"]


def report(
    source: Source | Study,
    path: PathLike | None = None,
    *,
    model: Model | None = None,
    timing: Model | bool = True,
    parts: Parts = "all",
    title: str | None = None,
    n_jobs: int | None = None,
) -> Page:
    """Make a page that shows pieces in notation, coloured by surprisal, or a study's results.

    Parameters
    ----------
    source
        Anything that ``read`` takes, or a study from ``classify``.
    path
        The HTML file to write. Without it, the page is only returned; Jupyter shows it.
    model
        By default the bundled model of polyphony for a score with several parts, and otherwise
        that of melody.
    timing, parts, n_jobs
        As for ``Model.analyze``.
    title
        The page's heading, in place of the piece's own title.
    """
    if path is not None:
        check_page_path(path)
    if not isinstance(source, Study):
        page = piece_page(source, model, timing, parts, title, n_jobs)
    elif model is None and timing is True and parts == "all":
        page = study_page(source, title)
    else:
        raise SettingError("a study's page takes no model, timing or parts")
    if path is not None:
        page.save(path)
    return page
