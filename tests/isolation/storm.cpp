// Two hundred faults of every kind, beside a thread of trusted work.

#include <atomic>
#include <random>

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

struct Footprint {
  static std::ptrdiff_t entries_of(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }
  static long resident_kib() {
    const std::string status = text_of_file("/proc/self/status");
    return std::stol(status.substr(status.find("VmRSS:") + 6));
  }

  std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
  std::ptrdiff_t threads = entries_of("/proc/self/task");
  std::ptrdiff_t mappings = std::ranges::count(text_of_file("/proc/self/maps"), '\n');
  std::size_t children = child_processes().size();
  long resident = resident_kib();
};

/// It counts its rounds, and keeps whatever goes wrong.
class TrustedWork {
 public:
  explicit TrustedWork(const Runtime& runtime)
      : thread_([this, runtime] { run(runtime.stream()); }) {}

  std::string finish() {
    is_over_ = true;
    thread_.join();
    return problem_;
  }

  std::atomic<int> rounds{0};

 private:
  void run(Stream stream) try {
    for (; !is_over_ && problem_.empty(); ++rounds) {
      const auto value = static_cast<float>(rounds % 1000);
      const auto x = stream.upload(Floats(1000, value));
      stream.dispatch("saxpy", 2, x, x, x);
      if (stream.download(x) != Floats(1000, 3 * value)) problem_ = "a wrong result";
      std::this_thread::sleep_for(1ms);
    }
  } catch (const Error& error) {
    problem_ = error.what();
  }

  std::atomic<bool> is_over_{false};
  std::string problem_;
  std::thread thread_;
};

struct Storm : Isolating {
  Storm()
      : Isolating([](Config& config) {
          // A GPU's driver takes over half a second to report a trap.
          config.timeout = config.device == "cpu" ? 1s : 2s;
          config.spare_workers = 2;
        }) {}

  /// Among calls that are sound. Returns how many of those came before it.
  int fault(std::size_t number) {
    constexpr std::array quick{"faulty.stray", "faulty.trap", "faulty.abort", ""};
    const std::string culprit = number % 11 == 0 ? "faulty.hang" : quick.at(number % quick.size());
    const int before = 1 + static_cast<int>(random() % 20);
    const auto spoilt = filled(0, 100);
    const auto after = filled(0, 100);
    for (int call = 0; call < before; ++call) stream.dispatch("bump", counted);
    if (culprit.empty()) {
      stream.synchronize();
      kill_worker();
    }
    stream.dispatch(culprit.empty() ? "bump" : culprit, spoilt);
    for (auto left = random() % 20 + 1; left != 0; --left) stream.dispatch("bump", after);
    const Error error = error_of([&] { stream.synchronize(); });
    INFO(std::string(error.what()));
    CHECK(error.kernel() == culprit);
    CHECK(error.code() == (culprit == "faulty.hang" ? Code::timed_out : Code::kernel_failed));
    CHECK_REFUSED(stream.download(spoilt), data_lost, culprit);
    CHECK_REFUSED(stream.download(after), data_lost, culprit);
    return before;
  }

  Footprint footprint_at_rest() {
    stream.dispatch("scale", bystander, filled(0, 1000));
    stream.synchronize();
    return {};
  }

  std::mt19937 random{1};
  Buffer<float> counted = filled(0, 100);
  Buffer<float> bystander = stream.upload(counting<float>(1000));
};

TEST_CASE_FIXTURE(Storm, "each of 200 faults is blamed rightly, and costs nothing else") {
  TrustedWork trusted(runtime);
  std::optional<Footprint> early;
  float count = 0;
  for (std::size_t number = 0; number < 200; ++number) {
    CAPTURE(number);
    count += static_cast<float>(fault(number));
    CHECK(stream.download(counted) == Floats(100, count));
    CHECK(stream.download(bystander) == counting<float>(1000));
    if (number == 19) early = footprint_at_rest();
  }
  const Footprint late = footprint_at_rest();
  CHECK(trusted.rounds > 0);
  CHECK(trusted.finish().empty());
  CHECK(runtime.health().restarts == 200);
  CHECK(late.children == early.value().children);
  CHECK(late.descriptors <= early.value().descriptors + 2);
  CHECK(late.threads <= early.value().threads + 2);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They keep what is freed.
  CHECK(late.mappings <= early.value().mappings + 20);
  CHECK(late.resident <= early.value().resident + 2048);
#endif
  MESSAGE("descriptors ", early.value().descriptors, " to ", late.descriptors, ", KiB ",
          early.value().resident, " to ", late.resident);
}

}  // namespace
}  // namespace kerndock::test
