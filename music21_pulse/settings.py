"""Constructor keywords as settings, by scikit-learn's convention.

scikit-learn's own base class is not used, as importing it takes longer than analysing a tune.
"""

import inspect
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Self

from music21_pulse.errors import SettingError


class Configurable:
    """An object whose constructor only stores its keywords, under the same names."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's keywords."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **settings: Any) -> Self:
        """Change settings. They take effect at the next ``fit``."""
        for name, value in settings.items():
            check_choice("the setting", name, self._defaults())
            setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        """Return an unfitted copy. Settings are shared, so a fitted ``base`` stays fitted."""
        return type(self)(**self.get_params())

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, default in self._defaults().items()
            if repr(getattr(self, name)) != repr(default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless ``value`` is one of ``choices``."""
    if value not in list(choices):
        raise SettingError(f"{name} is {value!r}; choose from {', '.join(map(repr, choices))}")


def check_number(name: str, value: Any, *, lowest: float = 0, whole: bool = False) -> None:
    """Raise unless ``value`` is a finite number, at least ``lowest``."""
    is_number = isinstance(value, Integral if whole else Real) and math.isfinite(value)
    if not is_number or value < lowest:
        kind = "a whole number" if whole else "a number"
        raise SettingError(f"{name} is {value!r}; it must be {kind}, at least {lowest:g}")
