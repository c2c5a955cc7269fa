#pragma once

// Playing a host, in the test's own process, with small plugins whose answers tell them apart.

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "kerndock/kerndock.hpp"
#include "support/checks.hpp"
#include "support/forks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {

struct Hosting : Sandbox {
  static constexpr const char* tables = R"(
    [globals.bias]
    source = "k.cu"
    type = "i32"
    [kernels.answer]
    source = "k.cu"
    params = ["out i32 out[1]"]
    grid = 1)";

  /// Its kernel gives `expression`, plus the global.
  static std::string source(std::string_view expression) {
    return text("__constant__ int bias;\n__global__ void answer(int* out) {{ *out = {} + bias; }}",
                expression);
  }

  /// The plugin `mine`, whose answer is `number`: 1 or 2.
  static const std::string& built(int number) {
    static const std::vector<std::string> all = [] {
      const Sandbox box;
      std::vector<std::string> libraries;
      for (const char* each : {"1", "2"}) {
        box.write_plugin("mine", tables, source(each));
        box.succeed("build mine -o . --cpu-only");
        libraries.push_back(box.read("mine.so"));
      }
      return libraries;
    }();
    return all.at(number - 1);
  }

  static Kernel add(const Runtime& runtime, std::string_view expression) {
    return runtime
        .add_source(text("plugin.name = 'mine'\n{}", tables), {{"k.cu", source(expression)}})
        .at(0);
  }

  [[nodiscard]] Config config(const std::vector<fs::path>& paths = {}) const {
    Config made{.device = "cpu", .log_level = "off", .cache_folder = *this / "cache"};
    for (const fs::path& path : paths) made.plugin_paths.push_back(*this / path);
    return made;
  }

  template <class Name = const char*>
  static int ask(const Runtime& runtime, const Name& kernel = "answer") {
    std::vector<int> out(1);
    runtime.dispatch(kernel, out);
    return out[0];
  }
};

}  // namespace kerndock::test
