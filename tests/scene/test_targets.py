"""The accuracy targets of scenes: even/odd split, default settings."""

import pytest

import gptraj_nb as gt
from measures import classified, clustered, completion_errors, left_out_auc
from scenarios import halves


@pytest.mark.parametrize(("name", "target"), [("cross", 0.9975), ("casia", 0.95)])
def test_classifying_and_false_alarms(name, target, request):
    tracks = request.getfixturevalue(name)
    scene = gt.learn_scene(tracks[::2])
    assert classified(scene, tracks[1::2]) >= target
    assert 0.003 <= scene.flag(tracks[1::2], false_alarm=0.01).mean() <= 0.03


def test_a_route_left_out_of_training_is_flagged(cross):
    assert left_out_auc(cross[::2], cross[1::2]) >= 0.99


@pytest.mark.parametrize(("name", "routes", "target"), [("cross", 19, 0.996), ("casia", 15, 0.88)])
def test_clustering_with_the_count_given(name, routes, target, request):
    assert clustered(request.getfixturevalue(name), routes) >= target


def test_the_number_of_routes_is_found(cross):
    assert 18 <= len(gt.learn_scene(cross.unlabelled())) <= 20


def test_completing_the_second_half(casia):
    mean, given, inferred = completion_errors(gt.learn_scene(casia[::2]), casia[1::2])
    assert given[0] <= 0.65 * mean[0]
    assert inferred[1] <= 0.8 * mean[1]


@pytest.mark.parametrize(("name", "target"), [("cross", 0.94), ("casia", 0.92)])
def test_random_halves_are_named_and_not_flagged(name, target, request):
    tracks = request.getfixturevalue(name)
    scene, unseen = gt.learn_scene(tracks[::2]), gt.Tracks(halves(tracks[1::2]))
    assert classified(scene, unseen) >= target
    assert scene.flag(unseen).mean() <= 0.03
