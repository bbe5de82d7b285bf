"""The bytes at a path or URL, within the size limit, and the name by which to show it."""

import os
import re
import time

from music21_pulse.errors import ReadError
from music21_pulse.output import PathLike
from music21_pulse.reading.notation import MAX_BYTES, check_size

#: A download may take this many seconds, and one more for each ``SLOWEST_RATE`` bytes that arrive.
URL_TIMEOUT = 30
SLOWEST_RATE = 20_000


def is_url(location: str) -> bool:
    """Tell whether a location is on the web."""
    return location.lower().startswith(("http://", "https://"))


def shown_name(location: PathLike) -> str:
    """Return a path or URL as ids and messages give it.

    A URL loses its password and query, where tokens go. Bytes of a file name that are not UTF-8
    are written as escapes, so that the name can be printed and saved.

    >>> shown_name("https://me:secret@example.org/a.krn?token=secret")
    'https://example.org/a.krn'
    """
    name = os.fspath(location)
    if is_url(name):
        name = re.split("[?#]", re.sub("//[^/?#]*@", "//", name, count=1))[0]
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def fetch(location: PathLike) -> bytes:
    """Return all the bytes of a file or URL. The ``ReadError`` gives only the cause."""
    name = os.fspath(location)
    data = _download(name) if is_url(name) else _load(os.path.expanduser(name))
    if not data.strip():
        raise ReadError("the file is empty")
    return data


def _load(path: str) -> bytes:
    try:
        with open(path, "rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            check_size(size)
            data = opened.read(size or MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise ReadError(error.strerror or str(error)) from None
    check_size(len(data))
    return data


def _download(url: str) -> bytes:
    """The libraries' own messages quote the URL, with any token in it, so none is passed on."""
    import requests
    from urllib3 import exceptions

    deadline = time.monotonic() + URL_TIMEOUT
    data = bytearray()
    try:
        with requests.get(url, stream=True, timeout=URL_TIMEOUT) as response:
            if response.status_code != requests.codes.ok:
                raise ReadError(f"the server answered {response.status_code} {response.reason}")
            check_size(response.raw.length_remaining or 0)
            # read1 returns what has arrived, so a trickle cannot outlast the deadline.
            while chunk := response.raw.read1(2**16, decode_content=True):
                data += chunk
                check_size(len(data))
                if time.monotonic() > deadline + len(data) / SLOWEST_RATE:
                    raise TimeoutError
    except TimeoutError, requests.Timeout, exceptions.TimeoutError:
        raise ReadError("the download timed out") from None
    except exceptions.ProtocolError:
        raise ReadError("the download was cut short") from None
    except (OSError, ValueError, exceptions.HTTPError) as error:
        raise ReadError(f"it cannot be downloaded ({type(error).__name__})") from None
    return bytes(data)
