"""Verovio, in a process of its own: it can crash or hang on a score that we read well."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

#: Seconds that one step may take.
PATIENCE = 300

_OPTIONS = {
    "breaks": "none",
    "systemMaxPerPage": 1,
    "pageHeight": 60000,
    "adjustPageHeight": True,
    "header": "none",
    "footer": "none",
    "pageMarginTop": 30,
    "pageMarginBottom": 20,
    "pageMarginLeft": 30,
    "pageMarginRight": 10,
    "spacingStaff": 10,
    "spacingLinear": 0.28,
    "spacingDurDetection": True,  # Or early music, in long notes, has two bars to a line.
    "lyricSize": 4.0,
    "lyricWordSpace": 2.0,
    "minLastJustification": 0.6,
    "breaksNoWidow": True,
    "svgViewBox": True,
    "svgFormatRaw": True,
    "svgRemoveXlink": True,
    "smuflTextFont": "embedded",
    "expandNever": True,
    "xmlIdChecksum": True,  # The same score then gives the same page.
}


class EngravingError(Exception):
    """Verovio could not load or draw a score."""


class Engraver:
    """Loads one score at a time and draws it. Use it in a ``with`` block."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def load(self, text: str, format: str, movement: int | None = None) -> str:
        """Load a score in one of Verovio's formats, or one movement from 0, and return its MEI."""
        query = "" if movement is None else f"(.//mdiv[score])[{movement + 1}]"
        chosen = {
            "mdivAll": not query,
            "mdivXPathQuery": query,
            "loadSelectedMdivOnly": bool(query),
        }
        self.call("setOptions", _OPTIONS | chosen | {"inputFrom": format})
        if not self.call("loadData", text):
            raise EngravingError("Verovio cannot read it")
        return self.call("getMEI")

    def systems(self, width: int, bars: list[str] | None = None) -> list[str]:
        """Return an SVG for each system of the loaded score, or of the bars between two ids.

        ``width`` is in units of which a staff is 72 high. An excerpt is no wider than it needs.
        """
        excerpt = bars is not None
        options = {"breaks": "auto", "pageWidth": width, "adjustPageWidth": excerpt}
        self.call("setOptions", options | {"noJustification": excerpt})
        if bars:
            self.call("select", {"start": bars[0], "end": bars[1]})
        self.call("redoLayout")
        return [self.call("renderToSVG", page + 1) for page in range(self.call("getPageCount"))]

    def call(self, *request: Any) -> Any:
        """Call a method of the toolkit, given by name, with some arguments."""
        if self._process is None:
            script = Path(__file__).with_name("verovio_server.py")
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(script)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        process: Any = self._process
        alarm = threading.Timer(PATIENCE, process.kill)
        alarm.start()
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())
        except OSError, ValueError:
            self.close()
            raise EngravingError("Verovio stopped while working on it") from None
        finally:
            alarm.cancel()

    def close(self) -> None:
        """End the process. The next call starts another."""
        if self._process is not None:
            with suppress(OSError), self._process as process:
                process.kill()
            self._process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
