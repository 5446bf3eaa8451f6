"""The map projection in which longitude and latitude are modelled as metres."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array

# In degrees: about as far as one frame serves.
NEARBY = 20


@dataclass(frozen=True)
class Frame:
    """Metres east and north of a centre (azimuthal equidistant, WGS 84).

    Both conversions take arrays of shape (..., D) and leave columns past the second alone.
    """

    longitude: float
    latitude: float

    @classmethod
    def around(cls, degrees: ArrayLike) -> "Frame":
        """The frame centred on these (longitude, latitude) rows."""
        longitude, latitude = np.radians(np.asarray(degrees, dtype=float)[:, :2]).T
        # Averaging unit vectors keeps the centre right across the date line and the poles.
        east = np.nanmean(np.cos(latitude) * np.sin(longitude))
        ahead = np.nanmean(np.cos(latitude) * np.cos(longitude))
        up = np.nanmean(np.sin(latitude))
        centre = np.degrees([np.arctan2(east, ahead), np.arctan2(up, np.hypot(east, ahead))])
        return cls(*centre.round(4).tolist())

    def to_metres(self, degrees: ArrayLike) -> Array:
        return self._project(degrees, inverse=False)

    def to_degrees(self, metres: ArrayLike) -> Array:
        return self._project(metres, inverse=True)

    def could_be_degrees(self, points: Array) -> bool:
        """Whether plain points are in range, and either near the centre or too close together
        to be metres."""
        pairs = points[~np.isnan(points[:, :2]).any(axis=1), :2]
        if not len(pairs) or np.abs(pairs).max() > 360:
            return False
        centre = np.array([self.longitude, self.latitude])
        near = any(np.abs(pairs - order).max() < NEARBY for order in (centre, centre[::-1]))
        return near or bool(0 < np.ptp(pairs, axis=0).max() < 1)

    def adopt(self, metres: Array, source: "Frame") -> Array:
        """A path given in a nearby frame, whose axes point the same way, in this one."""
        moved = self.to_metres(source.to_degrees(metres))
        north = np.eye(metres.shape[1])[1]
        turned = self.to_metres(source.to_degrees(metres + north)) - moved
        if np.abs(turned - north).max() > 0.035:
            raise ValueError(
                "The models' map projections are too far apart for their bands to be compared. "
                "Learn both from one read_tracks call, or add the tracks one by one."
            )
        return moved

    def _project(self, points: ArrayLike, inverse: bool) -> Array:
        result = np.array(points, dtype=float)
        pairs = result[..., :2]
        known = ~np.isnan(pairs).any(axis=-1)
        projected = np.full_like(pairs, np.nan)
        projected[known] = np.transpose(_projection(self)(*pairs[known].T, inverse=inverse))
        pairs[...] = projected
        return result


@cache
def _projection(frame: Frame) -> Any:
    from pyproj import Proj

    return Proj(proj="aeqd", lon_0=frame.longitude, lat_0=frame.latitude, datum="WGS84")
