"""What a host can learn of plugins, and calls that leave out or name their settings."""

import inspect

import numpy as np
import pytest

import kerndock
from kerndock import Placeholder
from support import floats, refused

FILTER = ["in f32 image[rows, cols]", "out f32 out[rows, cols]"]
IMAGE = floats([1, 2, 3])


def names(kernels):
    return [kernel.name for kernel in kernels]


def test_plugins_tell_what_their_manifests_say(runtime):
    (rack,) = (plugin for plugin in runtime.plugins() if plugin.name == "rack")
    assert (rack.version, rack.doc) == ("1.2.0", "Effects with settings, state and steps")
    assert rack.path.endswith("test_rack.so")
    assert rack.meta == {"vendor": "Example", "released": "2024-02-29", "tags": ["test", 3, True]}
    assert rack.meta["tags"][2] is True
    assert rack.requires == {"blas": ">=1.0, <2"}
    assert "rack.offset" not in names(rack.kernels)
    assert rack.kernels[0](IMAGE, gain=2).tolist() == [[2, 4, 6]]


def test_a_kernel_tells_its_settings(runtime):
    expose = runtime.kernel("rack.expose")
    assert expose.implements == ("image_filter",)
    assert expose.meta == {"category": "Colour", "ui": {"order": 2.5}}
    assert expose.args["mode"] == {"default": "positive", "choices": {"positive": 0, "negative": 1}}
    image, _, gain, mode, *_ = expose.parameters
    assert (gain.default, gain.min, gain.max, gain.doc) == (1, 0, 8, "What to multiply by")
    assert (gain.meta, gain.choices) == ({"label": "Gain"}, {})
    assert (mode.default, mode.choices) == (0, {"positive": 0, "negative": 1})
    assert (image.doc, image.default) == ("In any range", None)
    assert len(set(expose.parameters)) == 6
    assert runtime.kernel("rack.tint").parameters[0].default == (1, 0.5, 0.1)
    assert runtime.kernel("rack.turn").steps == ("blas.transpose(image, out)",)
    assert (runtime.kernel("saxpy").meta, runtime.kernel("saxpy").args) == ({}, {})

    assert str(inspect.signature(expose)).startswith("(image, out=None, gain=1.0, mode=0, *")
    assert "What to multiply by; at least 0; at most 8" in expose.__doc__
    assert "'positive' (0) or 'negative' (1)" in expose.__doc__
    trail = runtime.kernel("rack.trail")
    assert trail.parameters[1].role == "state"
    assert "history" not in inspect.signature(trail).parameters


def test_an_alias_changes_no_plugins_kernels():
    runtime = kerndock.Runtime(aliases={"rack.expose": "rack.trail"})
    (rack,) = (plugin for plugin in runtime.plugins() if plugin.name == "rack")
    assert names(rack.kernels)[0] == "rack.expose"


def test_plugins_are_listed_with_no_device(runtime):
    listed = kerndock.Runtime.list_plugins(device="cuda:99", allow=["rack", "blas"])
    assert sorted(names(listed)) == ["blas", "rack"]
    for info in (info for plugin in listed for info in plugin.kernels):
        assert vars(info) == {key: getattr(runtime.kernel(info.name), key) for key in vars(info)}


def test_implementing_leaves_out_a_claim_that_does_not_fit():
    log = []
    runtime = kerndock.Runtime(log_sink=lambda _, message: log.append(message))
    assert "rack.turn" in names(runtime.implementing("image_filter"))
    fitting = runtime.implementing("image_filter", FILTER)
    assert names(fitting) == ["rack.expose", "rack.trail", "rack.boost"]
    assert [each(IMAGE).tolist() for each in fitting] == [[[1, 2, 3]], [[1, 2, 3]], [[6, 11, 16]]]
    assert any("rack.turn" in message for message in log)
    assert runtime.implementing("nothing") == runtime.implementing("image_filter", []) == []
    with refused("bad_argument", "a list of str"):
        runtime.implementing("image_filter", FILTER[0])


def test_defaults_may_be_left_out_with_or_without_outputs(runtime):
    expose, out = runtime.kernel("rack.expose"), np.zeros_like(IMAGE)
    assert expose(IMAGE).tolist() == [[1, 2, 3]]
    assert expose(IMAGE, 2, 1).tolist() == [[-2, -4, -6]]
    assert expose(IMAGE, gain=None, mode=1).tolist() == [[-1, -2, -3]]
    assert expose(IMAGE, out) is None
    assert out.tolist() == [[1, 2, 3]]
    assert expose(IMAGE, out, 3, 0) is None
    assert out.tolist() == [[3, 6, 9]]
    with refused("bad_argument", "gain = 9", "at most 8"):
        expose(IMAGE, gain=9)


def test_kinds_tell_an_output_from_a_setting_each_time(runtime):
    boost, out = runtime.kernel("rack.boost"), np.zeros_like(IMAGE)
    for _ in range(2):
        assert boost(IMAGE, np.array(1.0)).tolist() == [[4, 7, 10]]
        with refused("bad_argument", "gain: it is a str"):
            boost(IMAGE, "much")
        assert boost(IMAGE, out, gain=np.array(0.0)) is None
        assert out.tolist() == [[2, 3, 4]]


def test_a_vector_with_a_default_may_be_left_out(runtime, stream):
    tint, image = runtime.kernel("rack.tint"), floats([2, 2, 10], [4, 4, 20])
    out = np.zeros_like(image)
    for _ in range(2):
        assert tint(image, out) is None
        assert out.tolist() == [[2, 1, 1], [4, 2, 2]]
        assert tint((0.5, 1, 1), image).tolist() == [[1, 2, 10], [2, 4, 20]]
        assert tint(image).tolist() == out.tolist()
    on_device = stream.upload(image)
    assert stream.dispatch(tint, on_device, target := stream.allocate((2, 3), "f32")) is None
    assert stream.download(target).tolist() == out.tolist()


def test_a_choice_may_be_given_by_its_name(runtime):
    expose = runtime.kernel("rack.expose")
    assert expose(IMAGE, mode="negative").tolist() == [[-1, -2, -3]]
    assert expose(IMAGE, 2, np.str_("negative")).tolist() == [[-2, -4, -6]]
    with refused("bad_argument", "mode: 'inverse' is not among", "positive, negative"):
        expose(IMAGE, mode="inverse")
    with refused("bad_argument", "gain: it is a str"):
        expose(IMAGE, gain="negative")


def test_a_graph_sets_what_its_call_left_out(runtime, stream):
    image, out = stream.upload(IMAGE), stream.allocate((1, 3), "f32")
    graph = stream.record(lambda: runtime.dispatch("rack.expose", image, out))
    graph.set(0, mode="negative", gain=2)
    with refused("bad_argument", "'inverse' is not among"):
        graph.set("expose", mode="inverse")
    stream.replay(graph)
    assert stream.download(out).tolist() == [[-2, -4, -6]]


def test_a_handle_follows_a_reload_that_changes_its_settings(tmp_path):
    def write(more, choices, formals, value):
        (tmp_path / "a.cu").write_text(f"__global__ void k(int* o, {formals}) {{ *o = {value}; }}")
        (tmp_path / "plugin.toml").write_text(f"""
            plugin.name = "mine"
            [kernels.k]
            source = "a.cu"
            grid = 1
            block = 1
            args.mode = {{ default = "low", choices = {{ {choices} }} }}
            {more}
        """)

    write('params = ["out i32 o[1]", "i32 mode"]', "low = 1, high = 2", "int mode", "mode")
    runtime = kerndock.Runtime(plugin_paths=[tmp_path])
    kernel, stream = runtime.kernel("k"), runtime.stream()
    instance, out = kernel.instance(), stream.allocate(1, "i32")
    graph = stream.record(lambda: kernel(out))
    assert instance(mode="high").item() == 2

    more = """params = ["out i32 o[1]", "i32 mode", "i32 lambda"]
        args.lambda = { default = "a", choices = { a = 100, b = 200 } }"""
    write(more, "low = 1, high = 2, top = 3", "int mode, int more", "mode + more")
    assert runtime.reload().replaced == ("mine",)
    for handle in kernel, instance:
        assert handle("top").item() == 103
        assert handle(lambda_="b").item() == 201
    assert kernel.parameters[2].by_name
    assert str(inspect.signature(kernel)) == "(o=None, mode=1, *, lambda_=100)"
    with refused("bad_argument", "'top' is not among"):  # The graph has the old code.
        graph.set(0, mode="top")
    graph.set(0, mode="high")
    stream.replay(graph)
    assert stream.download(out).item() == 2


def test_a_config_has_pipelines(tmp_path):
    text = """
    [pipelines.twice]
    params = ["in f32 image[rows, cols]", "out f32 out[rows, cols]"]
    steps = ["rack.expose(image, out, gain=2)"]
    """
    (tmp_path / "deploy.toml").write_text(text)
    for runtime in (
        kerndock.Runtime(pipelines=text),
        kerndock.Runtime(kerndock.Config.from_file(tmp_path / "deploy.toml")),
    ):
        assert runtime.dispatch("twice", IMAGE).tolist() == [[2, 4, 6]]
        assert "pipelines" in [plugin.name for plugin in runtime.plugins()]


def test_outputs_need_only_types_and_shapes(runtime, stream):
    turned = runtime.outputs("rack.turn", Placeholder((2, 1 << 30), np.float32))
    assert turned == {"out": Placeholder((1 << 30, 2), "f32")}
    assert stream.outputs(runtime.kernel("rack.turn"), turned["out"])["out"].shape == (2, 1 << 30)
    assert stream.outputs("rack.tint", floats([1, 2, 3]))["out"] == Placeholder(1, "f32x3")
    out = np.zeros_like(IMAGE)
    assert [*stream.outputs("rack.trail", IMAGE, out)] == ["out"]
    assert not out.any()
    assert runtime.outputs("mark_diagonal", rows=2, cols=3, pitch=8)["x"].strides == (8, 1)
    assert runtime.memory().allocations == 0


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (Placeholder((1, 3), "f64"), "image holds f64"),
        (Placeholder((1, -3), "f32"), "image: "),
        (Placeholder((1, 3), "f33"), "image: "),
    ],
)
def test_a_wrong_placeholder_is_refused(runtime, image, words):
    with refused("bad_argument", words):
        runtime.outputs("rack.expose", image)


def test_a_placeholder_is_never_dispatched(runtime):
    with refused("bad_argument", "image is a placeholder"):
        runtime.dispatch("rack.expose", Placeholder((1, 3), "f32"))
    with refused("bad_argument", "not an integer"):
        Placeholder((1.5,), "f32")
