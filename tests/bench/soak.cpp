// Ten million dispatches, each with an allocation. It fails if host or device memory has grown
// since the first million.

#include <cstdio>
#include <vector>

#include "bench/resident.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::bench {
namespace {

constexpr std::size_t longest = 4096;

struct Usage {
  double host;
  double pool;
  double device;
};

class Soak {
 public:
  /// Sizes vary. Now and then a result goes to a second stream, or through host memory.
  void call(std::size_t count) {
    for (std::size_t done = 0; done < count; ++done) {
      const std::size_t n = 1 + done * 37 % longest;
      const Buffer<float> x = ones_.slice(0, n);
      const Buffer<float> out = stream_.allocate<float>(n);
      stream_.dispatch("saxpy", 2, x, x, out);
      if (done % 100 == 0) other_.dispatch("sum", out, other_.allocate<float>(1));
      if (done % 1000 != 0) continue;
      std::vector<float> back(n);
      runtime_.dispatch("saxpy", 1, x, out, back);
      wrong_ += back == std::vector<float>(n, 4) ? 0 : 1;
    }
    stream_.synchronize();
    other_.synchronize();
  }

  [[nodiscard]] Usage usage() const {
    const MemoryStats memory = runtime_.memory();
    const auto mebibytes = [](std::uint64_t bytes) {
      return static_cast<double>(bytes) / (1 << 20);
    };
    const bool has_own_memory = runtime_.device() != "cpu";
    return {resident_mebibytes(), mebibytes(memory.reserved),
            has_own_memory ? mebibytes(memory.device_total - memory.device_free) : 0};
  }

  [[nodiscard]] int wrong() const { return wrong_; }

 private:
  Runtime runtime_;
  Stream stream_ = runtime_.stream();
  Stream other_ = runtime_.stream();
  Buffer<float> ones_ = stream_.upload(std::vector<float>(longest, 1));
  int wrong_ = 0;
};

}  // namespace
}  // namespace kerndock::bench

int main() {
  kerndock::bench::Soak soak;
  kerndock::bench::Usage first{};
  kerndock::bench::Usage now{};
  std::puts("millions of calls    host MiB    pool MiB  device MiB");
  for (int millions = 1; millions <= 10; ++millions) {
    soak.call(1'000'000);
    now = soak.usage();
    if (millions == 1) first = now;
    std::printf("%17d %11.2f %11.2f %11.2f\n", millions, now.host, now.pool, now.device);
    std::fflush(stdout);
  }
  // A byte lost in each call would be 8.6 MiB.
  const bool is_flat =
      now.host < first.host + 4 && now.pool <= first.pool && now.device < first.device + 4;
  std::printf("memory %s, and %d results were wrong\n", is_flat ? "is flat" : "has grown",
              soak.wrong());
  return is_flat && soak.wrong() == 0 ? 0 : 1;
}
