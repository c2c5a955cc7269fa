// What a host can learn of a plugin, and the defaults and limits of its scalars.

#include <algorithm>
#include <array>
#include <limits>

#include "conformance/rack.hpp"

namespace kerndock::test {
namespace {

std::vector<std::string> names_of(const std::vector<Kernel>& kernels) {
  std::vector<std::string> names;
  for (const Kernel& kernel : kernels) names.push_back(kernel.name());
  return names;
}

TEST_CASE_FIXTURE(WithRack, "a plugin tells its version, its requirements and its meta") {
  const std::vector<PluginInfo> plugins = runtime.plugins();
  const auto rack = std::ranges::find(plugins, "rack", &PluginInfo::name);
  REQUIRE((rack != plugins.end()));
  CHECK(rack->version == "1.2.0");
  CHECK(rack->doc == "Effects with settings, state and steps");
  CHECK_MENTIONS(rack->path, "rack");
  CHECK(rack->requirements.at(0).first == "blas");
  CHECK(rack->requirements.at(0).second == ">=1.0, <2");
  CHECK((rack->meta["vendor"].text() == "Example"));
  CHECK((rack->meta["released"].text() == "2024-02-29"));
  REQUIRE(rack->meta["tags"].items().size() == 3);
  CHECK((rack->meta["tags"].items()[1].integer() == 3));
  CHECK((rack->meta["tags"].items()[2].boolean() == true));
  CHECK(!rack->meta["vendor"]["no"]["such"].has_value());
  CHECK(std::ranges::count(rack->kernels, "rack.offset", &KernelInfo::name) == 0);
}

TEST_CASE_FIXTURE(WithRack, "a kernel tells what a slider needs") {
  const KernelInfo info = runtime.kernel("expose").info();
  CHECK((info.meta["ui"]["order"].number() == 2.5));
  CHECK(info.parameters.at(0).doc == "In any range");
  const ParameterInfo& gain = info.parameters.at(2);
  CHECK((gain.default_value.number() == 1 && gain.min.number() == 0 && gain.max.number() == 8));
  CHECK((gain.meta["label"].text() == "Gain"));
  const ParameterInfo& mode = info.parameters.at(3);
  CHECK((mode.default_value.integer() == 0));
  CHECK(mode.choices.members()[1].first == "negative");
  CHECK(runtime.kernel("trail").parameters().at(1).role == Role::state);
}

TEST_CASE_FIXTURE(WithRack,
                  "a positional call gives all the defaults or none, and any may be named") {
  CHECK(call("expose") == times(1));
  CHECK(call("expose", 2, 1) == times(-2));
  CHECK(call("expose", 3, 0, 2, 3) == times(3));
  CHECK(call("expose", arg("mode", 1)) == times(-1));
  CHECK(call("expose", 4, arg("mode", 1)) == times(-4));
  CHECK_REFUSED(call("expose", 2), bad_argument, "takes 2 positional arguments (image, out)",
                "or 4 with gain and mode", "or 6 with rows and cols too", "got 3");
  Floats tinted(3);
  stream.dispatch("tint", Floats{2, 2, 10}, tinted);
  CHECK(tinted == Floats{2, 1, 1});
}

TEST_CASE_FIXTURE(WithRack, "a short call whose array could be an output or a vector is refused") {
  const Kernel kernel = chain(R"(
    [kernels.k]
    params = ['in f32x3 x[n]', 'out f32x3 out[n]', 'f32x3 colour']
    args.colour.default = [1, 1, 1]
    steps = 'rack.tint(colour, x, out)')");
  const Floats three(3);
  const Floats another(3);
  const auto plan_with = [&](bool writable) {
    const std::array arguments{Argument::host(type_of<float>, three.data(), 3, false),
                               Argument::host(type_of<float>, another.data(), 3, writable)};
    return stream.plan(kernel, {}, arguments).outputs.size();
  };
  CHECK(plan_with(false) == 1);
  CHECK_REFUSED(plan_with(true), bad_argument, "argument 2 could be out or colour");
}

TEST_CASE_FIXTURE(WithRack, "a value outside its limits is refused, whatever came before") {
  CHECK(call("expose", 8, 0) == times(8));
  CHECK_REFUSED(call("expose", 8.5, 0), bad_argument,
                "gain = 8.5, but must be at least 0 and at most 8");
  CHECK_REFUSED(call("expose", -1, 0), bad_argument, "gain = -1");
  CHECK_REFUSED(call("expose", std::numeric_limits<float>::quiet_NaN(), 0), bad_argument, "nan");
  CHECK_REFUSED(call("expose", 1, 2), bad_argument, "must be 0 (positive) or 1 (negative)");
  const Buffer<float> tall = stream.allocate<float>({4097, 1});
  CHECK_REFUSED(stream.dispatch("expose", tall, tall), bad_argument, "rows = 4097", "at most 4096");

  // A limit is rounded as the value is.
  Floats tinted(3);
  stream.dispatch("tint", std::array{0.1, 0.1, 1.0}, Floats{0, 0, 5}, tinted);
  CHECK(tinted == Floats{0, 0, 5});
  CHECK_REFUSED(stream.dispatch("tint", std::array{1.0, 0.05, 1.0}, Floats(3), tinted),
                bad_argument, "colour[1] = 0.05");
}

TEST_CASE_FIXTURE(WithRack, "a graph's scalars keep to their limits, and a default can be set") {
  Graph graph = stream.record([&] { stream.dispatch("expose", image, out, arg("gain", 2.0F)); });
  CHECK_REFUSED(graph.set(0, arg("gain", 9.0F)), bad_argument, "at most 8");
  CHECK(replay(graph) == times(2));
  graph.set("expose", arg("mode", 1));
  CHECK(replay(graph) == times(-2));
}

TEST_CASE_FIXTURE(WithRack, "only its own plugin may call a private kernel") {
  CHECK_REFUSED(runtime.kernel("rack.offset"), not_found, "rack.offset is private");
  CHECK_REFUSED(filter("'rack.offset(image, null, 1, out)'"), bad_manifest, "plugin.toml:4",
                "rack.offset is private");
  CHECK(std::ranges::count(names_of(runtime.kernels()), "rack.offset") == 0);
}

TEST_CASE("an interface gives the kernels that claim it and can be called so") {
  using Names = std::vector<std::string>;
  std::string log;
  Config config = test_config();
  config.log_sink = [&](std::string_view, std::string_view message) { log += message; };
  const Runtime runtime(config);
  const auto taking = [&](const Names& parameters) {
    return names_of(runtime.implementing("image_filter", parameters));
  };
  const std::string input = "in f32 x[h, w]";
  CHECK(runtime.implementing("image_filter").size() == 4);
  CHECK(taking({input, "out f32 y[h, w]"}) == Names{"rack.expose", "rack.trail", "rack.boost"});
  CHECK_MENTIONS(log, "leaving out rack.turn", "image_filter");
  CHECK(taking({input, "out f32 y[w, h]"}) == Names{"rack.turn"});
  CHECK(taking({input, "out f32 y[h, w]", "f32 amount"}) == Names{"rack.trail", "rack.boost"});
  CHECK(taking({"out f32 y[h, w]", input}).empty());
  CHECK(taking({"in f64 x[h, w]", "out f64 y[h, w]"}).empty());
  CHECK(taking({"in f32 x[h : pitch, w]", "out f32 y[h, w]"}).empty());
  CHECK(taking({input, "out f32 y[h, w]", "i32 h", "i32 w"}).empty());
  CHECK(taking({input, "out f32 y[h, w]", "i32 frame"}).empty());
  CHECK(taking({input}).empty());
  CHECK(runtime.implementing("nothing", {input}).empty());
  CHECK_REFUSED(taking({input, "out f32 y"}), bad_argument, "parameter:2", "extents");
  CHECK_REFUSED(taking({"scratch f32 y[3]"}), bad_argument, "not what a caller passes");
}

}  // namespace
}  // namespace kerndock::test
