// The benchmarks that need no GPU.

#include <cstdio>
#include <set>
#include <sstream>

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::bench {
namespace {

std::size_t crowd_libraries_loaded() {
  std::istringstream maps(contents_of("/proc/self/maps"));
  std::set<std::string> names;
  for (std::string word; maps >> word;) {
    if (word.find("crowd_") != std::string::npos) names.insert(word);
  }
  return names.size();
}

void start_up() {
  const Crowd crowd;
  std::size_t loaded = 0;
  const auto read_headers = [&] {
    return microseconds([&] {
             for (const auto& entry : std::filesystem::directory_iterator(crowd.folder())) {
               std::ifstream(entry.path()).get();
             }
           }) /
           1000;
  };
  const auto first_result = [&] {
    std::optional<Runtime> runtime;
    std::vector<float> out(3);
    const double time = microseconds([&] {
      runtime.emplace(Config{.device = "cpu", .plugin_paths = {crowd.folder()}});
      runtime->dispatch("crowd_0500", 2, std::vector<float>(3), std::vector<float>(3), out);
    });
    loaded = crowd_libraries_loaded();
    return time / 1000;
  };
  compare("Start-up on the CPU with 1,000 plugins installed", "ms", 21,
          {{"opening each file and reading its first block", read_headers},
           {"a new Runtime, to its first result", first_result}});
  std::printf("  plugin libraries loaded: %zu\n", loaded);
}

}  // namespace
}  // namespace kerndock::bench

int main() { kerndock::bench::start_up(); }
