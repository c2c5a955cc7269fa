"""Kernels with state of their own: in calls, in graphs, and in copies of what holds them."""

import copy
import pickle
import warnings

import pytest

from support import add_answer, floats

ONE = floats([1])


def unpickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def trail(runtime):
    """Each call with ONE gives one more than the last."""
    return runtime.kernel("rack.trail")


def test_each_instance_has_its_own_state_and_the_name_has_one(runtime, stream, trail):
    first, second = trail.instance(), trail.instance()
    assert [first(ONE).item(), runtime.dispatch(first, ONE).item()] == [1, 2]
    assert [stream.dispatch(first, ONE).item(), second(ONE).item()] == [3, 1]
    assert [trail(ONE).item(), runtime.dispatch("rack.trail", ONE).item()] == [1, 2]
    assert first.instance()(ONE).item() == 1
    assert repr(first) == "<kerndock.Kernel rack.trail, an instance>"


def test_a_host_functions_state_ends_with_its_instance(runtime):
    zero, living = floats(0), runtime.kernel("rack.living_tallies")
    tally = runtime.kernel("rack.tally").instance()
    assert [tally(zero).item(), tally(zero).item(), living(zero).item()] == [1, 2, 1]
    del tally
    assert living(zero).item() == 0


def test_a_graph_keeps_its_instance_through_set(stream, trail):
    mine = trail.instance()
    one, ten, out = (stream.upload(floats([value])) for value in (1, 10, 0))
    assert mine(ONE).item() == 1
    graph = stream.record(lambda instance=mine: instance(one, out))
    stream.replay(graph)
    assert mine(ONE).item() == 3
    del mine
    graph.set("trail", image=ten, decay=2)
    stream.replay(graph)
    assert stream.download(out).item() == 16
    assert trail(ONE).item() == 1


@pytest.mark.parametrize("duplicate", [copy.deepcopy, unpickled])
def test_a_copy_of_an_instance_is_another_instance(trail, duplicate):
    mine = trail.instance()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        twin, alias, other = duplicate([mine, mine, trail.instance()])
    assert [each(ONE).item() for each in (twin, alias, other, mine, trail)] == [1, 2, 1, 1, 1]
    with pytest.warns(RuntimeWarning, match="rack.trail: the copy starts afresh"):
        assert duplicate(mine)(ONE).item() == 1
    assert copy.copy(mine)(ONE).item() == 2


def test_an_unpickled_instance_is_not_the_shared_one(runtime, trail):
    twin_runtime, twin = unpickled((runtime, trail.instance()))
    assert [twin_runtime.dispatch("rack.trail", ONE).item(), twin(ONE).item()] == [1, 1]


def test_copying_the_shared_state_is_not_silent(trail):
    with pytest.warns(RuntimeWarning, match="share its state"):
        assert copy.deepcopy(trail) is trail
    with pytest.warns(RuntimeWarning, match="starts afresh"):
        unpickled(trail)


def test_an_instance_keeps_its_specialisation(runtime):
    first = add_answer(runtime, 1)
    add_answer(runtime, 2)
    assert unpickled(first.instance())().item() == 1
