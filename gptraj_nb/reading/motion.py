"""The test of a guessed id: its tracks should not teleport.

Steps are only ever compared with other steps, so the test holds in any unit.
"""

from functools import cached_property
from typing import NamedTuple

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


class Cuts(NamedTuple):
    """Whether most of the places where tracks would be cut have a jump, and a pause."""

    jump: bool
    pause: bool


class Motion:
    """Rows in the file's order, to be grouped into tracks by arrays of ids."""

    def __init__(self, t: Array, points: Array) -> None:
        self.t, self.points = t, np.nan_to_num(points) if np.isnan(points).any() else points

    @cached_property
    def _by_time(self) -> Array:
        return np.argsort(self.t, kind="stable")

    def previous(self, ids: Array) -> Array:
        """For each row, the row before it in its track, or -1."""
        order = self._by_time[np.argsort(ids[self._by_time], kind="stable")]
        previous = np.full(len(ids), -1)
        previous[order[1:]] = np.where(ids[order[1:]] == ids[order[:-1]], order[:-1], -1)
        return previous

    def steps(self, ids: Array) -> Array:
        """Each row's distance from the one before it in its track; NaN where a track starts."""
        return self._distance(self.previous(ids))

    def _moves(self, previous: Array) -> Array:
        return np.where(previous[:, None] < 0, np.nan, self.points - self.points[previous])

    def _distance(self, previous: Array) -> Array:
        return lengths(self._moves(previous))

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
        ticks = step[linked & ~tied]
        uneven = len(ticks) > 0 and ticks.mean() > JUMP * step[tied].mean()
        return _MANY < backward < 1 - _MANY or uneven or self.straightness(ids) < 0.9

    def runs(self, ids: Array) -> Array:
        """The ids, cut wherever the file steps back in time, as it does when another begins."""
        order = np.argsort(ids, kind="stable")
        runs = np.empty_like(ids)
        runs[order] = np.append(0, np.cumsum(np.diff(self.t[order]) < 0))
        return combined(ids, runs)

    def beaten(self, ids: Array, rivals: list[Array]) -> bool:
        """Whether a rival's ids turn many jumps into ordinary steps, and hardly add any.

        A jump is long, unlike the jitter of a parked object, and doubles back, unlike the way from
        one bus stop to the next.
        """
        own = self.previous(ids)
        move, count = self._moves(own), (own >= 0).sum()
        step = lengths(move)
        jumps = (step > 0.9 * np.nansum(step) / max(count, 1)) & ((move * move[own]).sum(1) < 0)
        for previous in map(self.previous, rivals):
            other = self._distance(previous)
            # A step that is shorter only because it takes less time is no better.
            as_slow = 2 * (self.t - self.t[previous]) > self.t - self.t[own]
            better = (jumps & as_slow & (step > JUMP * other)).sum()
            if better > max(1, _MANY * count, 5 * (other > JUMP * step).sum()):
                return True
        return False

    def straightness(self, ids: Array) -> float:
        """The distance across each two steps over the distance along them: 1 on a straight line."""
        previous = self.previous(ids)
        move = self._moves(previous)
        along = np.nansum(lengths(move) + lengths(move[previous]))
        return np.nansum(lengths(move + move[previous])) / along if along else 1

    def starts_again(self, ids: Array) -> bool:
        """Whether the file holds these ids one after another, each from an earlier time."""
        new, back = np.diff(ids) != 0, np.diff(self.t) < 0
        return new.sum() < len(np.unique(ids)) and back[new].mean() > 0.5 > back[~new].mean()

    def swaps_objects(self, ids: Array) -> bool:
        """Whether tracks swerve to places that clearly continue another track's last frame."""
        frame, previous = np.unique(self.t, return_inverse=True)[1], self.previous(ids)
        apart = 10 * np.ptp(self.points, axis=0).sum() + 1  # keeps the frames apart in one tree
        tree = KDTree(np.column_stack([self.points, frame * apart]))
        nearest, second = tree.query(np.column_stack([self.points, (frame - 1) * apart]), k=2)[0].T
        follows = (previous >= 0) & (frame[previous] == frame - 1) & (second < apart / 2)
        clear = follows & (second > JUMP * nearest)
        move = self._moves(previous)
        step, swerve = lengths(move), lengths(move - move[previous])
        swaps = clear & (step > JUMP * nearest) & (2 * swerve > step)
        return bool(clear.sum() > 2 / 3 * follows.sum() and swaps.sum() > max(2, _SOME * len(ids)))

    def cuts(self, ids: Array, finer: Array) -> Cuts | None:
        """Where `finer` changes along the tracks; None if it never does, or keeps returning."""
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
        return Cuts(stands_out(self._distance(previous)), stands_out(pause))
