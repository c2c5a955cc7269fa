// Tuning a plugin that has been built, and building the winners into one.

#include "planted.hpp"

namespace kerndock::test {
namespace {

struct Built : Planted {
  Built() {
    const std::string manifest = read("planted/plugin.toml");
    edit(
        "planted/plugin.toml",
        manifest.substr(manifest.find("# MODE"), manifest.find("# Each") - manifest.find("# MODE")),
        "");
  }

  /// From then on, runtimes have the library and no source.
  Result build(const std::string& options) {
    const bool on_cpu = Runtime(config).device() == "cpu";
    Result result = kerndock(text("build planted -o built {}{}",
                                  on_cpu ? "--cpu-only" : "--arch " KERNDOCK_ARCH, options));
    REQUIRE_MESSAGE(result.status == 0, result.err);
    fs::remove_all(*this / "planted");
    config.plugin_paths = {*this / "built"};
    return result;
  }
};

TEST_CASE_FIXTURE(Built, "winners that are built in need no compiler and no tuning file") {
  config::TunedEntry stale = choose(4, 16);
  stale.sizes = {{"n", 4096}};
  stale.code = "0";
  add(stale);
  write("planted/plugin.toml", read("planted/plugin.toml") + "[build]\nembed_sources = false\n");
  const Result result = build(" --tuning tuning.toml");
  CHECK_MENTIONS(result.out, "1 tuned choice");
  CHECK_MENTIONS(result.err, "stale", "tuning.toml:15");
  CHECK_MENTIONS(succeed("inspect built/planted.so"), "tuned planted.weigh<f32>", "TILE = 4");

  config.tuning_file.clear();
  CHECK_REFUSED(Runtime(config).tune("weigh", {}, arg("n", 16)), unsupported,
                "built without weigh.cu");
  config.jit = false;
  for (const bool is_isolated : {false, true}) {
    if (is_isolated) config.isolate = {"planted"};
    const Runtime runtime(config);
    runtime.thread_stream().set_global("weight", 3);
    CHECK(tile_for(runtime, 16, 3.0F) == 4);
    CHECK(tile_for(runtime, 18, 3.0F) == 1);
  }
  CHECK(log.empty());
}

TEST_CASE_FIXTURE(Built, "a built plugin is tuned from the sources that it carries") {
  choose(4, 16);
  CHECK_MENTIONS(build("").out, "source code for tuning");
  CHECK(tile_for(Runtime(config), 16) == 4);
  const TuneReport report = Runtime(config).tune("weigh", {}, arg("n", 64));
  CHECK(report.timed.size() == 2);

  config.jit = false;
  CHECK(tile_for(Runtime(config), 16) == 1);
  CHECK_MENTIONS(log, "jit.enabled is false");
}

}  // namespace
}  // namespace kerndock::test
