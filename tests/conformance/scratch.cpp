// The scratch that a stream keeps between calls.

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

struct WithScratch : OnDevice {
  Buffer<int> x = stream.upload(counting<int>(5000));
  Buffer<int> out = stream.allocate<int>(5000);

  Ints call(std::size_t count) {
    stream.dispatch("through_scratch", x.slice(0, count), out.slice(0, count));
    return stream.download(out.slice(0, count));
  }
};

TEST_CASE_FIXTURE(WithScratch, "scratch is allocated once, and is cleared for each call") {
  const Ints first = call(5000);
  const MemoryStats before = runtime.memory();
  CHECK(before.used == 40'000);
  CHECK(before.peak == 80'000);
  for (const std::size_t count : {5000, 7, 4000}) std::ignore = call(count);
  CHECK((call(5000) == first));
  CHECK(runtime.memory().allocations == before.allocations);
}

TEST_CASE_FIXTURE(WithScratch, "trimming takes scratch back, and the next call has new") {
  const Ints first = call(5000);
  x = out = {};
  stream.synchronize();
  CHECK(runtime.memory().reserved >= 40'000);
  runtime.trim_memory();
  CHECK(runtime.memory().reserved == 0);
  x = stream.upload(counting<int>(5000));
  out = stream.allocate<int>(5000);
  CHECK((call(5000) == first));
}

TEST_CASE_FIXTURE(OnDevice, "scratch that is too large to keep is given back after its call") {
  constexpr std::size_t count = 9 << 20;
  Buffer<int> x = stream.allocate<int>(count);
  Buffer<int> out = stream.allocate<int>(count);
  stream.fill(x, 1);
  const std::uint64_t before = runtime.memory().allocations;
  for (int i = 0; i < 2; ++i) stream.dispatch("through_scratch", x, out);
  CHECK(runtime.memory().allocations == before + 2);
  CHECK(runtime.memory().used == 2 * count * sizeof(int));
}

}  // namespace
}  // namespace kerndock::test
