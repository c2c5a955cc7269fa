// What isolation costs, beside the same calls in process: on the GPU, or else on the CPU.

#include <thread>

#include "bench/measure.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::bench {
namespace {

Config config_with(const std::function<void(Config&)>& change) {
  Config config = Config::from_environment();
  config.plugin_paths = {KERNDOCK_FAULTY};
  config.log_level = "error";
  config.timeout = std::chrono::seconds(2);
  change(config);
  return config;
}

struct Host {
  explicit Host(const Config& config, std::size_t count = 1024)
      : runtime(config), x(stream.upload(std::vector<float>(count, 1))), out(stream.copy(x)) {}

  void saxpy() { stream.dispatch(kernel, 2.0F, x, x, out); }

  Runtime runtime;
  Stream stream = runtime.stream();
  Kernel kernel = runtime.kernel("saxpy");
  Buffer<float> x;
  Buffer<float> out;
};

class Hosts {
 public:
  explicit Hosts(std::size_t count) {
    const auto add = [&](std::string name, std::vector<std::string> isolate, bool is_exact = true) {
      const auto change = [&](Config& config) {
        config.isolate = isolate;
        config.exact_blame = is_exact;
      };
      all_.emplace_back(std::move(name), std::make_shared<Host>(config_with(change), count));
    };
    add("in process", {});
    add("isolated", {"blas", "faulty"});
    add("isolated, without exact blame", {"blas", "faulty"}, false);
    add("trusted, in a runtime that isolates", {"none"});
  }

  /// `turn` is timed `turns` times, until all its work is done.
  void time(const std::string& title, int turns, const std::function<void(Host&)>& turn) const {
    std::vector<Contender> contenders;
    for (const auto& [name, host] : all_) {
      contenders.push_back({name, [&, host = host] {
                              // The last contender had the device, and this one's worker has slept.
                              turn(*host);
                              host->stream.synchronize();
                              return microseconds([&] {
                                       for (int i = 0; i < turns; ++i) turn(*host);
                                       host->stream.synchronize();
                                     }) /
                                     turns;
                            }});
    }
    compare(title, "us", 41, contenders);
  }

 private:
  std::vector<std::pair<std::string, std::shared_ptr<Host>>> all_;
};

void time_calls() {
  const auto call_and_wait = [](Host& host) {
    host.saxpy();
    host.stream.synchronize();
  };
  const Hosts small(1024);
  small.time("A run of 2,000 calls of saxpy on 1,024 floats", 2000, &Host::saxpy);
  small.time("A call and a wait", 300, call_and_wait);
  std::vector<float> data(1024);
  small.time("A call on host data", 20,
             [&](Host& host) { host.stream.dispatch(host.kernel, 0.0F, data, data, data); });
  small.time("A call, and then a fill, which is the host's own work", 20, [](Host& host) {
    host.saxpy();
    host.stream.fill(host.x, 1.0F);
  });
  small.time("A host function that keeps state and makes one call", 100,
             [](Host& host) { host.stream.dispatch("tally", host.out); });
  const Hosts large(std::size_t{1} << 22);
  large.time("A run of 50 calls on 2^22 floats", 50, &Host::saxpy);
  large.time("A call and a wait, on those", 20, call_and_wait);
}

void time_recovery(const char* fault, int spares) {
  Host host(config_with([&](Config& config) {
    config.isolate = {"faulty"};
    config.spare_workers = spares;
  }));
  const auto next_result = [&] {
    host.stream.dispatch("set", 1.0F, host.out);
    std::ignore = host.stream.download(host.out);
  };
  next_result();
  std::vector<double> to_error;
  std::vector<double> to_result;
  for (int round = 0; round < 7; ++round) {
    if (spares != 0) std::this_thread::sleep_for(std::chrono::milliseconds(700));
    to_error.push_back(microseconds([&] {
      try {
        host.stream.dispatch(fault, host.out);
        host.stream.synchronize();
      } catch (const Error&) {
        // That is what is timed.
      }
    }));
    to_result.push_back(microseconds(next_result));
  }
  std::printf(
      "  %s, %d spare: the error after %.1f ms, and the next result %.1f ms later (at most %.1f)\n",
      fault, spares, median(to_error) / 1000, median(to_result) / 1000,
      std::ranges::max(to_result) / 1000);
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  kerndock::bench::time_calls();
  std::printf("\nAfter a fault (medians of 7)\n");
  for (const char* fault : {"stray", "trap"}) {
    for (const int spares : {1, 0}) kerndock::bench::time_recovery(fault, spares);
  }
}
