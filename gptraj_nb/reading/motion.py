"""The test of a guessed id: its tracks should not teleport.

Steps are only ever compared with other steps, so the test holds in any unit.
"""

import numpy as np
from scipy.spatial import KDTree

from gptraj_nb.arrays import Array

JUMP = 3  # a step this many times the length of another is of a different kind
_MANY = 0.15  # of a track's steps: more than wild fixes or a shared second account for
_SOME = 0.02  # of the steps: enough, if each would have continued another track


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def combined(first: Array, second: Array) -> Array:
    """One code for each pair of codes."""
    return first * (second.max() + 2) + second + 1


class Motion:
    """Rows in the file's order, to be grouped into tracks by arrays of ids."""

    def __init__(self, t: Array, points: Array) -> None:
        self.t, self.points = t, np.nan_to_num(points)
        self._by_time = np.argsort(t, kind="stable")

    def previous(self, ids: Array) -> Array:
        """For each row, the row before it in its track, or -1."""
        order = self._by_time[np.argsort(ids[self._by_time], kind="stable")]
        previous = np.full(len(ids), -1)
        previous[order[1:]] = np.where(ids[order[1:]] == ids[order[:-1]], order[:-1], -1)
        return previous

    def steps(self, ids: Array) -> Array:
        """Each row's distance from the one before it in its track; NaN where a track starts."""
        return self._distance(self.previous(ids))

    def _distance(self, rows: Array) -> Array:
        return np.where(rows < 0, np.nan, lengths(self.points - self.points[rows]))

    def in_two_places(self, ids: Array) -> bool:
        """Whether tracks are often at two places at one time, and not from a coarse clock.

        A coarse clock leaves the rows in the file's order, on a smooth path with even steps.
        """
        previous = self.previous(ids)
        step, linked = self._distance(previous), previous >= 0
        tied = linked & (self.t == self.t[previous])
        if (tied & (step > 0)).sum() <= max(1, _MANY * linked.sum()):
            return False
        backward = (previous > np.arange(len(ids))).sum() / linked.sum()
        second = np.where(linked, previous[previous], -1)
        straightness = np.nansum(self._distance(second)) / (np.nansum(step + step[previous]) or 1)
        ticks = step[linked & ~tied]
        uneven = len(ticks) > 0 and ticks.mean() > JUMP * step[tied].mean()
        return _MANY < backward < 1 - _MANY or straightness < 0.9 or uneven

    def beaten(self, ids: Array, rival: Array) -> bool:
        """Whether the rival ids turn many jumps into ordinary steps, and hardly add any."""
        mine, theirs = self.previous(ids), self.previous(rival)
        step, other = self._distance(mine), self._distance(theirs)
        better, worse = step > JUMP * other, other > JUMP * step
        crossed, count = better & (ids[theirs] != ids), (mine >= 0).sum()
        enough = better.sum() > _MANY * count or crossed.sum() > _SOME * count
        return bool(enough and better.sum() >= max(2, 5 * worse.sum()))

    def swaps_objects(self, ids: Array) -> bool:
        """Whether tracks swerve to places that clearly continue another track's last frame."""
        frame = np.unique(self.t, return_inverse=True)[1]
        if 2 * (frame.max() + 1) > len(frame):
            return False
        apart = 10 * np.ptp(self.points, axis=0).sum() + 1  # keeps the frames apart in one tree
        tree = KDTree(np.column_stack([self.points, frame * apart]))
        near = tree.query(np.column_stack([self.points, (frame - 1) * apart]), k=2)[0][frame > 0].T
        clear = (near[1] > JUMP * near[0]) & (near[1] < apart / 2)
        previous = self.previous(ids)
        move = np.where(previous[:, None] < 0, np.nan, self.points - self.points[previous])
        step, swerve = lengths(move)[frame > 0], lengths(move - move[previous])[frame > 0]
        follows = (frame[previous] == frame - 1)[frame > 0]
        swaps = clear & follows & (step > JUMP * near[0]) & (2 * swerve > step)
        return bool(2 * clear.sum() > len(clear) and swaps.sum() > max(2, _SOME * len(clear)))

    def cuts(self, ids: Array, finer: Array) -> tuple[bool, bool] | None:
        """If `finer` cuts the tracks into runs: whether they mostly jump there, and pause there."""
        previous = self.previous(ids)
        cut = (previous >= 0) & (finer != finer[previous])
        extra = len(np.unique(combined(ids, finer))) - (previous < 0).sum()
        if not 0 < cut.sum() <= 1.1 * extra:
            return None
        following = np.full(len(ids) + 1, -1)
        following[previous] = np.arange(len(ids))

        def stands_out(step: Array) -> bool:
            plain = np.append(np.where(cut, np.nan, step), np.nan)
            beside = np.fmax(plain[previous], plain[following[:-1]])
            return bool(2 * (step > JUMP * beside)[cut].sum() > cut.sum())

        pause = np.where(previous < 0, np.nan, self.t - self.t[previous])
        return stands_out(self._distance(previous)), stands_out(pause)
