// What a tuned call costs the host, and how soon a search finds a configuration near the best.
// The searches are replayed over recorded times. Given a folder, it first records new ones there.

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
  const Runtime again(config);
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
             {"the same in another runtime, to show the noise", calls_of_scale(again, one, other)},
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
void time_every_candidate(const Runtime& runtime, const fs::path& folder, const std::string& kernel,
                          Args... args) {
  TuneReport report;
  const double time = microseconds([&] {
    report = runtime.tune(kernel, {.budget = std::chrono::hours(1)}, std::move(args)...);
  });
  write_file(folder / (kernel + ".csv"), csv_of(report));
  std::printf("\n%s with %s: %zu configurations in %.0f s, of which %zu were rejected\n",
              kernel.c_str(), schema::spell(report.sizes).c_str(), report.trials(), time / 1e6,
              report.rejected.size());
  std::printf("  the default takes %.2f us, and the best %.2f us, with %s\n",
              report.default_microseconds, report.microseconds, to_string(report.best).c_str());
  for (const std::string& warning : report.warnings) std::printf("  %s\n", warning.c_str());
  std::fflush(stdout);
}

void replay(const fs::path& file) {
  const test::Timings timings = test::Timings::parse(read_file(file));
  const auto by_search = [&](std::size_t cores) {
    return test::median_of_seeds(
        [&](std::uint64_t seed) { return test::trials_of_search(timings, seed, cores + 1); });
  };
  const auto at_random = [&](std::uint64_t seed) { return test::trials_at_random(timings, seed); };
  std::printf("\nTrials to come within 3%% of the best of %zu, for %s (median of 20 seeds)\n",
              timings.times.size(), file.stem().c_str());
  std::printf("  at random %.1f, by the search with 16 cores %.1f, and with 2 cores %.1f\n",
              test::median_of_seeds(at_random), by_search(16), by_search(2));
}

}  // namespace
}  // namespace kerndock::bench

int main(int count, char** words) {
  using namespace kerndock;
  const fs::path folder = count > 1 ? words[1] : KERNDOCK_TUNED_TIMES;
  Config config = Config::from_environment();
  config.plugin_paths = {KERNDOCK_TUNED_PLUGIN};
  const Runtime runtime(config);
  bench::dispatches(runtime, config);
  if (count > 1) {
    bench::time_every_candidate(runtime, folder, "convolve", arg("rows", 2048), arg("cols", 2048));
    bench::time_every_candidate(runtime, folder, "matmul", arg("m", 1024), arg("n", 1024),
                                arg("k", 1024));
  }
  bench::replay(folder / "convolve.csv");
  bench::replay(folder / "matmul.csv");
}
