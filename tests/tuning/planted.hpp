#pragma once

// A copy of the planted plugin that a test may edit, and runtimes that have it.

#include <string>
#include <vector>

#include "kerndock/kerndock.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"
#include "support/tuned_entry.hpp"

namespace kerndock::test {

struct Planted : Sandbox {
  Planted() {
    fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/tuning/planted", *this / "planted");
    config.plugin_paths = {*this / "planted"};
    config.bundled_plugins = false;
    config.log_level = "warn";
    config.log_sink = [this](std::string_view /*level*/, std::string_view message) {
      log += std::string(message) + "\n";
    };
  }

  void edit(const std::string& file, std::string_view from, std::string_view to) const {
    REQUIRE(contains(read(file), from));
    write(file, replace_all(read(file), from, to));
  }

  /// Has `weigh<f32>` use that tile near that size, in `config`'s runtimes from now on.
  config::TunedEntry choose(std::int64_t tile, std::int64_t n) {
    config.tuning_file.clear();
    config::TunedEntry entry =
        tuned_entry(Runtime(config), "weigh", {"weigh<f32>", {{{"TILE", tile}}}}, {{"n", n}});
    add(entry);
    return entry;
  }

  void add(const config::TunedEntry& entry) {
    config.tuning_file = *this / "tuning.toml";
    config::add_to_tuning_file(config.tuning_file, entry);
  }

  /// The tile with which `weigh` ran. The test fails unless it multiplied by `weight`.
  template <class T = float>
  static int tile_for(const Runtime& runtime, std::size_t n, T weight = 1) {
    const std::vector<T> x(n, 2);
    std::vector<T> y(n);
    std::vector<int> ran(1);
    runtime.dispatch("weigh", x, y, ran);
    CHECK(y == std::vector<T>(n, 2 * weight));
    return ran[0];
  }

  Config config = Config::from_environment();
  std::string log;
};

}  // namespace kerndock::test
