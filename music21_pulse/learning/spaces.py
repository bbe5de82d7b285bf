"""The columns among which a model discovers its features: queries over the declarations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from music21_pulse._kernels.encoding import MAX_LAG
from music21_pulse.errors import SettingError
from music21_pulse.targets import Target
from music21_pulse.viewpoints.encoder import Column
from music21_pulse.viewpoints.notation import parse
from music21_pulse.viewpoints.viewpoint import REGISTER, Viewpoint, find

__all__ = ["MAX_LAG", "Space", "space"]

OWN_LAGS = (0, 1, 2)


@dataclass(frozen=True)
class Space:
    """Columns, the inputs that they may attend to, and whether features grow as in the paper."""

    columns: tuple[Column, ...]
    inputs: frozenset[str]
    paper: bool

    def without(self, lacking: str) -> Space:
        """Leave out the columns that need an input which the training pieces do not have."""
        columns = tuple(c for c in self.columns if lacking not in c.viewpoint.needs)
        return replace(self, columns=columns)


def space(
    features: str, target: Target, own: Sequence[Viewpoint], relative: bool, memory: bool
) -> Space:
    """Return the space for a model's settings. ``relative`` leaves out absolute pitch."""
    paper = not isinstance(features, str) or features not in target.feature_sets
    names = ", ".join(map(repr, target.feature_sets))
    if (paper or own) and not target.takes_notation:
        raise SettingError(
            f"a {target.name} model takes features={names} and no viewpoints of your own"
        )
    inputs = frozenset() if paper else target.feature_sets[features]
    inputs |= {name for name, given in (("absolute", not relative), ("memory", memory)) if given}
    if paper:
        starred = parse(features, also=f"{names}, or ") | dict.fromkeys(own, True)
        lags: dict[Viewpoint, Sequence[int]] = {
            viewpoint: range(MAX_LAG + 1 if star else 1) for viewpoint, star in starred.items()
        }
        lags[find("distant")] = (0,)
    else:
        lags = {viewpoint: viewpoint.lags.get(target.name, ()) for viewpoint in REGISTER.values()}
        lags |= dict.fromkeys(own, OWN_LAGS)
    usable = [viewpoint for viewpoint in lags if inputs.issuperset(viewpoint.needs)]
    return Space(tuple(Column(v, lag) for v in usable for lag in lags[v]), inputs, paper)
