// Settings, state, steps and pipelines on the command line.

#include <nlohmann/json.hpp>

#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

struct WithRack : Sandbox {
  using Json = nlohmann::json;

  WithRack() {
    fs::copy_file(KERNDOCK_TEST_PLUGINS "/test_rack.so", *this / "rack.so");
    write("deploy.toml", R"toml(plugins.paths = ["rack.so"]
      [pipelines.look]
      implements = ["image_filter"]
      params = ["in f32 image[rows, cols]", "scratch f32 lit[rows, cols]", "out f32 out[rows, cols]", "i32 mode"]
      args.mode = { default = "dark", choices = { light = 0, dark = 1 } }
      steps = ["rack.expose(image, lit, 2, mode)", "rack.trail(lit, out)"])toml");
  }

  [[nodiscard]] std::string says(const std::string& line) const {
    return succeed(line + " --config deploy.toml");
  }
  [[nodiscard]] Json json_of(const std::string& line) const {
    return Json::parse(says(line + " --json"));
  }
  [[nodiscard]] std::string complaint(const std::string& line) const {
    const Result result = kerndock(line + " --config deploy.toml");
    CHECK(result.status == 1);
    return result.err;
  }
  static Json item_called(const Json& list, const std::string& name) {
    for (const Json& item : list) {
      if (item.at("name") == name) return item;
    }
    return {};
  }
};

TEST_CASE_FIXTURE(WithRack, "list gives plugins, settings and claims as manifests have them") {
  const Json all = json_of("list --device cuda:999");
  const Json rack = item_called(all.at("plugins"), "rack");
  CHECK(rack.at("version") == "1.2.0");
  CHECK(rack.at("doc") == "Effects with settings, state and steps");
  CHECK(rack.at("requires").dump() == R"({"blas":">=1.0, <2"})");
  CHECK(rack.at("meta").at("tags").dump() == R"(["test",3,true])");
  const Json expose = item_called(all.at("kernels"), "rack.expose");
  CHECK(expose.at("implements").dump() == R"(["image_filter"])");
  CHECK(expose.at("meta").dump() == R"({"category":"Colour","ui":{"order":2.5}})");
  CHECK(expose.at("args").at("mode").at("default") == "positive");
  CHECK(item_called(all.at("kernels"), "blas.saxpy").at("args").dump() == "{}");
  CHECK(item_called(all.at("kernels"), "rack.offset").is_null());

  CHECK_MENTIONS(says("list"), "requires blas >=1.0, <2", "implements image_filter",
                 "gain: default 1; min 0; max 8; meta { label = \"Gain\" }", "What to multiply by",
                 "mode: default positive; positive (0) or negative (1)");
  const Json claims = json_of("list --implements org.example.temporal");
  CHECK(claims.at("kernels").size() == 1);
  CHECK(claims.at("plugins").size() == 1);
  CHECK_MENTIONS(says("list --implements image_filter"), "rack.turn", "pipelines.look");
  CHECK(says("list --implements nothing").empty());
}

TEST_CASE_FIXTURE(WithRack, "any meta is valid JSON, and a plugin needs no code to be inspected") {
  write("odd/plugin.toml", R"toml([plugin]
    name = "odd"
    requires = { blas = "*" }
    meta = { far = [inf, -inf, nan], "a \"key\"" = "\u001b[2J\né", none = {}, pair = [["a", 1]] }
    [kernels.twice]
    params = ["in f32 x[n]", "out f32 out[n]"]
    steps = ["blas.saxpy(1, x, x, out)"])toml");
  const Json expected = Json::parse(R"({"far": ["inf", "-inf", "nan"], "none": {},
    "a \"key\"": "\u001b[2J\né", "pair": [["a", 1]]})");
  CHECK(item_called(Json::parse(succeed("list --plugins odd --json")).at("plugins"), "odd")
            .at("meta") == expected);
  CHECK(json_of("inspect odd").at("plugin").at("meta") == expected);
  CHECK(!contains(says("inspect odd"), "\033"));
  CHECK_MENTIONS(succeed("build odd -o built"), "odd.so: steps, and no code");
  CHECK(json_of("inspect built/odd.so").at("schemas").at(0).at("name") == "odd.twice");
}

TEST_CASE_FIXTURE(WithRack, "inspect shows steps, state and private kernels") {
  CHECK_MENTIONS(says("inspect rack"), "i32 n)  # private", "keeps between calls: history",
                 "step 2: blas.saxpy(2, bright, image, out)");
  const Json schemas = json_of("inspect rack.so").at("schemas");
  CHECK(item_called(schemas, "rack.offset").at("private") == true);
  CHECK(item_called(schemas, "rack.boost").at("private") == false);
  CHECK(item_called(schemas, "rack.boost").at("steps").size() == 3);
  CHECK_MENTIONS(says("inspect rack.offset"), "# private");
  CHECK(json_of("inspect rack.turn").at("images").empty());
  CHECK_MENTIONS(says("inspect look"), "deploy.toml", "step 2: rack.trail(lit, out)");
  CHECK(json_of("inspect pipelines").at("schemas").size() == 1);
}

TEST_CASE_FIXTURE(WithRack, "run and bench leave out defaults, and take choices by name") {
  CHECK(says("run expose image=1,2;3,4") == "out = [[1, 2], [3, 4]]\n");
  CHECK(says("run expose image=1;2 gain=3 mode=negative") == "out = [[-3], [-6]]\n");
  CHECK(says("run boost image=1;2") == "out = [[7], [12]]\n");
  CHECK(says("run look image=1;2") == "out = [[-2], [-4]]\n");
  CHECK(says("run look image=1;2 mode=0") == "out = [[2], [4]]\n");
  CHECK(json_of("bench look rows=8 cols=4 mode=light").at("bytes") == 2 * 8 * 4 * 4);

  CHECK_MENTIONS(complaint("run expose image=1;2 mode=inverse"),
                 "mode: 'inverse' is not among its choices, which are positive and negative");
  CHECK_MENTIONS(complaint("run expose image=1;2 mode=2"), "0 (positive) or 1 (negative)");
  CHECK_MENTIONS(complaint("run expose image=1;2 gain=9"), "gain = 9", "at most 8");
  CHECK_MENTIONS(complaint("run trail image=1;2 history=0;0"), "supplied by the runtime");
}

TEST_CASE_FIXTURE(WithRack, "help for a kernel shows its settings") {
  CHECK_MENTIONS(says("run expose --help"), "rack.expose(", "gain: default 1; min 0; max 8");
  CHECK_MENTIONS(says("bench look --help"), "mode: default dark; light (0) or dark (1)");
  CHECK_MENTIONS(says("run exposed --help"), "Examples:", "did you mean");
}

}  // namespace
}  // namespace kerndock::test
