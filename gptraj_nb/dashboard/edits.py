"""Changes to a scene, with its tracks kept in step so that their scores stay meaningful."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.model.learn import learn
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.place import aligned, interpolated
from gptraj_nb.tracks.track import Track


def rename(work: Workspace, route: Hashable, name: str) -> Workspace:
    if not (name := name.strip()):
        raise ValueError("Type the new name first.")
    if name in (str(label) for label in work.scene if label != route):
        raise ValueError(f"There is a route {name!r} already. Pick another name.")
    scene = work.scene.rename(route, name)
    return replace(work, scene=scene, tracks=_relabelled(work.tracks, route, name))


def merge(work: Workspace, route: Hashable, other: Hashable) -> Workspace:
    scene = work.scene.merge(route, other)
    return replace(work, scene=scene, tracks=_relabelled(work.tracks, other, route))


def remove(work: Workspace, route: Hashable) -> Workspace:
    return replace(work, scene=work.scene.without(route))


def split(work: Workspace, route: Hashable, at: float) -> Workspace:
    scene = work.scene.split(route, at)
    labels = [label for label in scene if label not in work.scene]
    tracks: list[Track] = []
    for track, home in zip(work.tracks, work.homes, strict=True):
        pieces = _cut(track, at, scene.align) if home == route else []
        tracks += map(Track.with_label, pieces, labels) if pieces else [track]
    return replace(work, scene=scene, tracks=tuple(tracks))


def join(work: Workspace, route: Hashable, other: Hashable) -> Workspace:
    """Tracks of the two routes that share an id, as after a split, are joined too."""
    scene = work.scene.join(route, other)
    ends = {track.id: track for track in work.tracks_of(other)}
    whole: dict[Track, Track | None] = {}
    for start in work.tracks_of(route):
        if end := ends.pop(start.id, None):
            points, t = np.vstack([start.points, end.points[1:]]), np.append(start.t, end.t[1:])
            whole |= {start: replace(start, points=points, t=t), end: None}
    tracks = filter(None, (whole.get(track, track) for track in work.tracks))
    return replace(work, scene=scene, tracks=_relabelled(tracks, other, route))


def add(work: Workspace, track: Track) -> Workspace:
    """Learn one more track into the route of its label, which may be a new one."""
    scene = work.scene
    if track.label in scene:
        scene = scene.add(track)
    else:
        routes = {**scene, track.label: learn([track], align=scene.align)}
        scene = Scene(routes, scene.normal_scores, scene.names, scene.discovered)
    return replace(work, scene=scene, tracks=(*work.tracks, track))


def _relabelled(tracks: Iterable[Track], old: Hashable, new: Hashable) -> tuple[Track, ...]:
    return tuple(track.with_label(new) if track.label == old else track for track in tracks)


def _cut(track: Track, at: float, align: str) -> list[Track]:
    """The stretches before and after progress `at`; none if either would be too short to use."""
    seam = np.interp([at], aligned(track, align)[0], track.t)
    point = interpolated(track.t, track.points, seam)
    pieces = [
        replace(
            track, points=np.vstack([track.points[rows], point]), t=np.append(track.t[rows], seam)
        )
        for rows in (track.t < seam, track.t > seam)
    ]
    return [] if any(piece.flaw for piece in pieces) else pieces
