"""Where a partial track will go, when its route is not known."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax

from gptraj_nb.model.route import Completion, RouteModel
from gptraj_nb.tracks.track import Track

# A first look at this many points rules out routes that trail by this much log likelihood.
GLANCE_POINTS, GLANCE_MARGIN = 4, 7.0


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Completion):
    """The completion on the likeliest `route`, with every route's probability."""

    route: Hashable = None
    probabilities: Mapping[Hashable, float] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        likeliest = {"route": self.route, "probability": self.probabilities[self.route]}
        return likeliest | super().summary()

    def __repr__(self) -> str:
        return (
            f"Forecast(route {self.route!r} with probability {self.probabilities[self.route]:.2f}, "
            f"from progress {self.progress:.2f})"
        )


def forecast(
    routes: Mapping[Hashable, RouteModel], partial: Track, progress: float | None
) -> Forecast:
    """Busier routes count as likelier beforehand."""
    labels = list(routes)
    priors = {label: np.log(routes[label].count) for label in labels}
    if len(labels) > 2:
        glances = {
            label: routes[label].match(partial, progress).evidence + priors[label]
            for label in labels
        }
        labels = [key for key in labels if glances[key] > max(glances.values()) - GLANCE_MARGIN]
    matches = {label: routes[label].match(partial, progress) for label in labels}
    shares = softmax([matches[label].evidence + priors[label] for label in labels])
    probabilities = dict.fromkeys(routes, 0.0) | dict(zip(labels, shares.tolist(), strict=True))
    best = labels[shares.argmax()]
    found, model = matches[best], routes[best]
    return Forecast(
        found.completion(), None, model.align, model.frame, found.progress, best, probabilities
    )
