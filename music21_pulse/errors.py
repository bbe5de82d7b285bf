"""The package's exceptions and warnings."""


class PulseError(Exception):
    """The root of every error that this package raises on purpose."""


class ReadError(PulseError):
    """A source holds no melody that can be read rightly."""


class MelodyError(PulseError, ValueError):
    """Notes that do not form a melody, or that a model cannot score."""


class SettingError(PulseError, ValueError):
    """An argument has a value that cannot be used."""


class NotFittedError(PulseError):
    """A model or trainer was used before ``fit``."""


class ModelFileError(PulseError):
    """A saved model or trainer cannot be opened."""


class WriteError(PulseError):
    """An output file cannot be written."""


class PulseWarning(UserWarning):
    """The root of every warning from this package."""


class ReadWarning(PulseWarning):
    """One piece among several could not be read or scored."""


class ConvergenceWarning(PulseWarning):
    """A solver ran out of iterations before it met its optimality conditions."""
