// What a tuned call costs the host, and how soon a search finds a configuration near the best.
// With a folder as its argument, it leaves each search's times there.

#include <array>
#include <cmath>

#include "base/system.hpp"
#include "bench/measure.hpp"
#include "support/replay.hpp"
#include "support/tuned_entry.hpp"

namespace kerndock::bench {
namespace {

/// Calls `scale` with each of two sizes in turn.
std::function<double()> calls_of_scale(const Runtime& runtime, int one, int other) {
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.allocate<float>(1024);
  const Buffer<float> y = stream.allocate<float>(1024);
  const std::array xs{x.slice(0, one), x.slice(0, other)};
  const std::array ys{y.slice(0, one), y.slice(0, other)};
  return [=]() mutable {
    constexpr int calls = 500;
    stream.synchronize();
    const double time = microseconds([&] {
      for (int i = 0; i < calls; ++i) stream.dispatch("scale", 2.0F, xs[i % 2], ys[i % 2]);
    });
    return time / calls;
  };
}

void dispatches(const Runtime& plain, Config config) {
  const TemporaryFolder folder;
  config.tuning_file = folder.path() / "tuning.toml";
  for (int n = 256; n <= 1 << 22; n *= 4) {
    config::add_to_tuning_file(
        config.tuning_file,
        test::tuned_entry(plain, "scale", {"scale", {{{"EACH", 4}}}}, {{"n", n}}));
  }
  const Runtime tuned(config);
  const auto both = [&](const std::string& title, int one, int other) {
    compare("The host's time for a call, " + title, "us", 101,
            {{"with no tuning file", calls_of_scale(plain, one, other)},
             {"with 8 tuned sizes", calls_of_scale(tuned, one, other)}});
  };
  both("with the last call's sizes", 1024, 1024);
  both("with other sizes each time", 1024, 512);
  both("with other sizes each time, which the tuned choice doesn't fit", 1023, 511);
}

std::string csv_of(const TuneReport& report) {
  const auto line = [](const Configuration& configuration, double microseconds) {
    std::string cells;
    for (const auto& [name, value] : configuration.constants) cells += text("{},", value);
    return text("{}{}\n", cells, std::llround(1000 * microseconds));
  };
  std::string csv;
  for (const auto& [name, value] : report.best.constants) csv += name + ",";
  csv += "nanoseconds\n";
  for (const auto& [configuration, time] : report.timed) csv += line(configuration, time);
  for (const auto& [configuration, reason] : report.rejected) csv += line(configuration, 0);
  return csv;
}

template <class... Args>
void search(const Runtime& runtime, const fs::path& folder, const std::string& kernel,
            Args... args) {
  TuneReport report;
  const double time = microseconds([&] {
    report = runtime.tune(kernel, {.budget = std::chrono::hours(1)}, std::move(args)...);
  });
  if (!folder.empty()) write_file(folder / (kernel + ".csv"), csv_of(report));
  const test::Timings timings = test::Timings::parse(csv_of(report));
  const auto by_search = [&](std::uint64_t seed) {
    return test::trials_of_search(timings, seed, core_count() + 1);
  };
  const auto at_random = [&](std::uint64_t seed) { return test::trials_at_random(timings, seed); };
  std::printf("\n%s with %s: %zu configurations in %.0f s, of which %zu were rejected\n",
              kernel.c_str(), schema::spell(report.sizes).c_str(), report.trials(), time / 1e6,
              report.rejected.size());
  std::printf("  the default takes %.2f us, and the best %.2f us, with %s\n",
              report.default_microseconds, report.microseconds, to_string(report.best).c_str());
  std::printf("  trials to come within 3%% (median of 20 seeds): %.1f, and %.1f at random\n",
              test::median_of_seeds(by_search), test::median_of_seeds(at_random));
  std::fflush(stdout);
}

}  // namespace
}  // namespace kerndock::bench

int main(int count, char** words) {
  using namespace kerndock;
  const fs::path folder = count > 1 ? words[1] : "";
  const Config config{.device = "cuda", .plugin_paths = {KERNDOCK_TUNED_PLUGIN}};
  const Runtime runtime(config);
  bench::dispatches(runtime, config);
  bench::search(runtime, folder, "convolve", arg("rows", 2048), arg("cols", 2048));
  bench::search(runtime, folder, "matmul", arg("m", 1024), arg("n", 1024), arg("k", 1024));
}
