// Kernels that are made of kernels.

#include <array>
#include <cstring>
#include <random>

#include "conformance/rack.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(WithRack, "steps run in order, on parameters, numbers and expressions") {
  CHECK(call("boost") == times(5, 2));
  CHECK(call("boost", 0.5) == times(2, 2));
  CHECK(call(filter("'rack.expose(image, out, gain=min(cols, 7) * 2 - 1, mode=rows == 2)'")) ==
        times(-5));
  CHECK(call(filter("'blas.saxpy( -2.5e-1 , image, image, out, n = rows*cols )'")) == times(0.75));

  CHECK(call(filter("'rack.expose(image, out, 4 / 2, negative)'")) == times(-2));
  CHECK_REFUSED(filter("'rack.expose(image, out, mode=negative)'", "'i32 negative'"), bad_manifest,
                "both a choice");
  CHECK(call(filter("'rack.tint([1, 0.5, 2.5e-1], image, out)'")) ==
        Floats{1, 1, 0.75, 4, 2.5, 1.5});

  image = shaped(counting<float>(6, 1), {3, 2});
  out = shaped(Floats(6), {3, 2});
  CHECK(call("boost") == times(5, 3));
}

TEST_CASE_FIXTURE(WithRack, "steps take host memory, even where it is misaligned") {
  Floats result(6);
  stream.dispatch("boost", times(1), result, arg("rows", 2));
  CHECK(result == times(5, 2));

  alignas(16) std::array<std::byte, 32> bytes{};
  std::memcpy(&bytes[1], times(1).data(), 24);
  const Layout layout(Shape(2, 3));
  const std::array both{Argument::host(type_of<float>, &bytes[1], layout, false),
                        Argument::host(type_of<float>, result.data(), layout, true)};
  stream.dispatch_list("boost", {}, both);
  CHECK(result == times(5, 2));
}

TEST_CASE_FIXTURE(WithRack, "steps nest, choose overloads, and pass on strides") {
  const Kernel outer = chain(R"(
    [kernels.scale]
    private = true
    types = { T = ["f32", "f64"] }
    params = ["T a", "in T x[n]", "scratch zeroed T nothing[n]", "out T out[n]"]
    steps = 'blas.axpy(a, x, nothing, out, T=T)'
    [kernels.outer]
    types = { T = ["f32", "f64"] }
    params = ["in T x[n]", "scratch T a[n]", "scratch T b[n]", "out T out[1]"]
    steps = ['scale(2, x, a)', 'chain.scale(3, a, b)', 'blas.dot(a, b, out)'])");
  std::vector<double> total(1);
  stream.dispatch(outer, std::vector<double>{1, 2, 3}, total);
  CHECK(total[0] == 2 * 6 * (1 + 4 + 9));

  const Kernel blur = chain(R"(
    [kernels.blur]
    params = ["in f32 image[rows : pitch, cols]", "out f32 out[rows, cols]"]
    steps = ['image.blur(image, out)'])");
  const Buffer<float> wide = shaped({16, 0, 99, 0, 0, 99}, {2, 3});
  const Buffer<float> square = shaped({16, 0, 0, 0}, {2, 2});
  const Buffer<float> blurred = stream.allocate<float>({2, 2});
  for (const Buffer<float>& given : {square, wide.strided({2, 2}, {3, 1}), square}) {
    stream.dispatch(blur, given, blurred);
    CHECK(stream.download(blurred) == Floats{9, 3, 3, 1});
  }
}

TEST_CASE_FIXTURE(WithRack, "a call that any step would refuse launches nothing") {
  const Kernel kernel =
      filter("'rack.trail(image, out)', 'rack.expose(out, out, gain, 0)'", "'f32 gain'");
  CHECK(call(kernel, 1) == times(1));
  CHECK_REFUSED(call(kernel, 9), bad_argument, "chain.filter: in step 2", "plugin.toml:4",
                "rack.expose: gain = 9");
  CHECK(stream.download(out) == times(1));
  CHECK(call(kernel, 1) == times(2));

  // A step is checked again whenever what it is given differs.
  const Kernel pair = filter("'rack.expose(image, other)', 'image.blur(other, out)'",
                             "'out f32 other[rows, cols]'");
  const Buffer<float> other = shaped(Floats(6), {2, 3});
  stream.dispatch(pair, image, shaped(Floats(6), {2, 3}), other);
  stream.dispatch(pair, shaped(times(3), {2, 3}), shaped(Floats(6), {2, 3}), other);
  CHECK(stream.download(other) == times(3));

  const Kernel transform = filter("'rack.expose(image, out, 3, 0)', 'image.dct(out, out)'");
  CHECK_REFUSED(call(transform), bad_argument, "step 2", "rows % 8 == 0");
  CHECK_REFUSED(call(filter("'rack.expose(image, out, mode=1 / (rows - 2))'")), bad_argument,
                "zero");
  CHECK(stream.download(out) == times(2));
}

TEST_CASE_FIXTURE(WithRack, "in a graph it is one call, which can be changed") {
  Graph graph = stream.record([&] {
    stream.dispatch("boost", image, out);
    stream.dispatch("expose", out, out, 2, 0);
  });
  CHECK(graph.size() == 2);
  CHECK_MENTIONS(graph.to_graphviz(), "blas.saxpy");
  CHECK(replay(graph) == times(10, 4));
  graph.set("boost", arg("gain", 1.0F));
  CHECK(replay(graph) == times(6, 4));
  graph.set(0, arg("gain", 3.0F));
  CHECK(replay(graph) == times(14, 4));
  graph.replace(image, shaped(times(2), {2, 3}));
  CHECK(replay(graph) == times(28, 4));

  graph = stream.record([&] {
    stream.dispatch(filter("'rack.expose(image, out, gain, 0)'", "'f32 gain'"), image, out, 2.0F);
  });
  CHECK_REFUSED(graph.set(0, arg("gain", 9.0F)), bad_argument, "step 1", "at most 8");
  CHECK(replay(graph) == times(2));
}

TEST_CASE_FIXTURE(WithRack, "steps may be host functions") {
  const Kernel counted = filter("'rack.tally(image, once)', 'rack.tally(once, out)'",
                                "'scratch f32 once[rows, cols]'");
  CHECK(call(counted) == times(1, 2));
  CHECK(replay(stream.record([&] { stream.dispatch(counted, image, out); })) == times(1, 4));
}

TEST_CASE_FIXTURE(WithRack,
                  "steps may make textures of scratch" * doctest::skip(!KERNDOCK_HAS_TOOLKIT)) {
  const Kernel resized = filter(
      "'image.resize(image, a)', 'rack.trail(a, b)', 'image.resize(b, a)', 'image.resize(a, out)'",
      "'scratch f32 a[rows, cols]', 'scratch f32 b[rows, cols]'");
  const Graph graph = stream.record([&] { stream.dispatch(resized, image, out); });
  CHECK(call(resized) == times(1));
  CHECK(replay(graph) == times(2));
  CHECK(replay(graph) == times(3));
}

/// Steps from a fixed seed, and what they do to one element of each buffer.
struct RandomSteps {
  struct Step {
    std::size_t from;
    std::size_t to;
    bool remembers;
    float history;
  };
  static constexpr std::array<const char*, 5> buffers{"image", "a", "b", "kept", "out"};

  explicit RandomSteps(std::mt19937& random) {
    std::vector<std::size_t> readable{0, 3};
    for (std::size_t left = 1 + random() % 6; left-- > 0;) {
      const std::size_t from = readable[random() % readable.size()];
      const std::size_t to = left == 0 ? 4 : 1 + random() % 3;
      const bool remembers = from != to && random() % 2 == 0;
      steps.push_back({from, to, remembers, 0});
      spelling.append(remembers ? "'rack.trail(" : "'rack.expose(").append(buffers.at(from));
      spelling.append(", ").append(buffers.at(to)).append(remembers ? ")'," : ", gain, 1)',");
      readable.push_back(to);
    }
  }

  float run(float gain) {
    for (Step& step : steps) {
      values.at(step.to) =
          step.remembers ? step.history += values.at(step.from) : -gain * values.at(step.from);
    }
    return values.back();
  }

  std::vector<Step> steps;
  std::string spelling;
  std::array<float, 5> values{1};
};

TEST_CASE_FIXTURE(WithRack, "random steps give what their calls would, queued or replayed") {
  std::mt19937 random(1618);
  for (int trial = 0; trial < 40; ++trial) {
    RandomSteps model(random);
    CAPTURE(model.spelling);
    const Kernel kernel = filter(model.spelling,
                                 "'f32 gain', 'scratch f32 a[rows, cols]', "
                                 "'scratch f32 b[rows, cols]', 'state f32 kept[rows, cols]'");
    Graph graph = stream.record([&] { stream.dispatch(kernel, image, out, 0.0F); });
    for (int turn = 0; turn < 4; ++turn) {
      const auto gain = static_cast<float>(1 + random() % 2);
      graph.set(0, arg("gain", gain));
      const Floats result = random() % 2 == 0 ? call(kernel, gain) : replay(graph);
      CHECK(result == times(model.run(gain)));
    }
  }
}

TEST_CASE_FIXTURE(WithRack, "a wrong step is refused when it is read, with its line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'rack.expose(image, out'", "expected ')'"},
      {"'rack.expose(imag, out)'", "did you mean image"},
      {"'rack.expose(image, out, 0.5f, 0)'", "a number such as -0.5"},
      {"'rack.expose(image + 1, out)'", "only integers can"},
      {"'rack.expose(image, out, 1 / 0, 0)'", "zero"},
      {"'rack.exposee(image, out)'", "did you mean expose"},
      {"'expose(image, out)'", "goes by its full name"},
      {"'reduce.sum(image, out)'", "requires = { reduce"},
      {"'rack.expose(image)'", "out is missing"},
      {"'rack.expose(image, out, gian=2)'", "did you mean gain"},
      {"'rack.expose(image, out, 9, 0)'", "at most 8"},
      {"'rack.expose(image, out, 1, 0.5)'", "doesn't fit in i32"},
      {"'rack.expose(image, 3)'", "must be a buffer"},
      {"'rack.expose(out, image)'", "read-only"},
      {"'rack.expose(out, out)'", "reads out, which no step before it writes"},
      {"'rack.expose(image, out, rows, cols)'", "rows would be taken for gain"},
      {"'rack.expose(image, out)', 'image.blur(out, out)'", "not in_place"},
      {"'rack.expose(image, out, gain=1/2)'", "would lose its fraction"},
      {"'rack.expose(image, out, mode=negativ)'", "did you mean negative"},
      {"'rack.tint([1, 1], image, out)'", "f32x3"},
      {"'rack.tint([1, rows, 1], image, out)'", "two to four numbers"},
      {"'rack.expose(image, out, gain=1 / rows)'", "would lose its fraction"},
      {"'filter(image, out)'", "circular: filter calls filter"},
      {"", "from 1 to 1024 steps"}};
  for (const auto& wrong : cases) {
    CHECK_REFUSED(filter(wrong.first), bad_manifest, "plugin.toml:4", wrong.second);
  }
  CHECK_REFUSED(filter("'rack.expose(image, other)'", "'scratch f32 other[rows, cols]'"),
                bad_manifest, "plugin.toml:3", "none of its steps writes out");
  CHECK_REFUSED(filter("'rack.expose(image, other)'", "'out i32 other[rows, cols]'"), bad_manifest,
                "wrong dtype");
}

TEST_CASE_FIXTURE(WithRack,
                  "a step can't take channels for columns by accident, or refuse a default") {
  const auto of_colour = [&](const std::string& more) {
    return chain(
        "[kernels.k]\nparams = ['in f32 image[h, w, 3]', 'out f32 out[h, w, 3]', 'f32 gain']\n"
        "args.gain.default = 9\nsteps = 'rack.expose(image, out" +
        more + ")'");
  };
  CHECK_REFUSED(of_colour(""), bad_manifest, "the channels", "add cols=3");
  CHECK_REFUSED(of_colour(", cols=3, gain=gain"), bad_manifest, "gain = 9");
  image = image.reshape({1, 2, 3});
  out = out.reshape({1, 2, 3});
  CHECK(call(of_colour(", cols=3")) == times(1));
}

TEST_CASE_FIXTURE(WithRack, "a step that changes a buffer reads it too") {
  const auto add_to = [&](const std::string& out_is) {
    return chain(
        "kernels.add = { params = ['in f32 x[n]', 'inout f32 y[n]'], steps = 'blas.saxpy(1, x, y, "
        "y)' }\n"
        "kernels.whole = { steps = 'add(x, out)', params = ['in f32 x[n]', '" +
        out_is + " f32 out[n]'] }");
  };
  CHECK_REFUSED(add_to("out"), bad_manifest, "reads out", "zeroed");
  stream.fill(out, 9);
  CHECK(call(add_to("out zeroed")) == times(1));
}

TEST_CASE_FIXTURE(WithRack, "steps have a limit on their depth, and on the calls they come to") {
  const auto tower = [&](int levels, const std::string& again) {
    std::string tables;
    for (int level = 1; level <= levels; ++level) {
      const std::string below = level > 1 ? "k" + std::to_string(level - 1) : "rack.expose";
      tables.append("[kernels.k").append(std::to_string(level)).append("]\nin_place = true\n");
      tables.append("params = ['in f32 image[rows, cols]', 'out f32 out[rows, cols]']\nsteps = ['");
      tables.append(below).append("(image, out)'");
      if (!again.empty()) tables.append(", '").append(below).append(again).append("'");
      tables.append("]\n");
    }
    return chain(tables);
  };
  CHECK(call(tower(16, "")) == times(1));
  CHECK_REFUSED(tower(17, ""), bad_manifest, "more than 16 deep");
  CHECK(call(tower(10, "(out, out)")) == times(1));
  CHECK_REFUSED(tower(11, "(out, out)"), bad_manifest, "more than 1024 calls");
}

TEST_CASE("a deployment's pipeline calls any plugin, and its name comes first") {
  Config config = test_config();
  config.allow = {"rack", "blas"};
  config.aliases = {{"brighter", "rack.expose"}, {"favourite", "trail"}};
  config.set("pipelines", R"(
    [pipelines.trail]
    params = ["in f32 x[1, 2]", "out f32 out[1, 2]", "f32 gain"]
    args.gain.default = 3
    steps = ['rack.trail(x, out)', 'brighter(out, out, gain=gain)', 'double(out)']
    [pipelines.double]
    private = true
    params = ["inout f32 x[n]"]
    steps = ['saxpy(1, x, x, x)'])");
  const Runtime runtime(config);
  CHECK(runtime.plugins().front().name == "pipelines");
  Floats out(2);
  runtime.dispatch("trail", Floats{1, 2}, out);
  CHECK(out == Floats{6, 12});
  runtime.dispatch("favourite", Floats{1, 2}, out, 1);
  CHECK(out == Floats{4, 8});

  CHECK_REFUSED(runtime.add_source(
                    "plugin.name = 'pipelines'\nkernels.k = { params = [], steps = 'k()' }", {}),
                bad_plugin, "the deployment has some");

  config.pipelines = "\n[pipelines.a]\nparams = []\nsteps = ['image.blur()']";
  config.aliases.clear();
  CHECK_REFUSED(Runtime(config), bad_config, "pipelines:4", "image.blur", "allow and deny");
}

}  // namespace
}  // namespace kerndock::test
