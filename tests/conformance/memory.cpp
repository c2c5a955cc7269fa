#include <array>
#include <cstring>
#include <memory>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("the pool keeps to its limit, says why, and goes on working") {
  Config config = test_config();
  config.memory_limit = 1 << 20;
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  Buffer<char> most = stream.allocate<char>(1'000'000);
  CHECK_REFUSED(stream.allocate<char>(50'000), out_of_memory, "no room for 50000 bytes",
                "1000000 are in use", "the limit is 1048576");
  const Buffer<int> ints = stream.upload(Ints(5000));
  CHECK_REFUSED(stream.dispatch("through_scratch", ints, stream.allocate<int>(5000)), out_of_memory,
                "probe.through_scratch", "40000 bytes");

  most = {};
  const MemoryStats stats = runtime.memory();
  CHECK(stats.used == 20'000);
  CHECK(stats.peak == 1'040'000);
  CHECK(stats.limit == 1 << 20);
  CHECK(stats.allocations == 3);
  CHECK(stats.reserved >= stats.used);
  CHECK(stats.device_total > stats.device_free);
  CHECK(stream.allocate<char>(1'000'000).size() == 1'000'000);
}

TEST_CASE_FIXTURE(OnDevice, "more than the device has is an error with the sizes") {
  const Buffer<char> held = stream.allocate<char>(1234);
  CHECK_REFUSED(stream.allocate<char>(std::size_t{1} << 50), out_of_memory,
                "no room for 1125899906842624 bytes", "are free", "is using 1234");
  CHECK(stream.download(stream.upload(Floats{1})) == Floats{1});
}

TEST_CASE_FIXTURE(OnDevice, "trimming gives back what the pool kept") {
  std::ignore = stream.allocate<char>(200 << 20);
  stream.synchronize();
  runtime.trim_memory();
  CHECK(runtime.memory().reserved == 0);
}

template <class T>
void check_fill(Stream& stream, T value) {
  using Bytes = std::vector<unsigned char>;
  for (const std::size_t offset : {0, 1, 2}) {
    for (const std::size_t count : {0, 1, 5, 1000}) {
      Bytes expected(offset + count * sizeof(T) + 3, 9);
      const Buffer<unsigned char> bytes = stream.upload(expected);
      for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(&expected[offset + i * sizeof(T)], &value, sizeof(T));
      }
      stream.fill(bytes.slice(offset, count * sizeof(T)).as<T>(), value);
      CHECK(stream.download(bytes) == expected);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "fill sets elements of any size, and nothing beside them") {
  check_fill<std::uint8_t>(stream, 7);
  check_fill<std::int16_t>(stream, -300);
  check_fill(stream, 1.5F);
  check_fill(stream, 0.0);
  check_fill(stream, 0.1);
  check_fill(stream, std::array<float, 3>{1, 2, 3});

  const Buffer<int> ints = stream.allocate<int>(4);
  CHECK_REFUSED(stream.fill(ints, 2.5), bad_argument, "the f64 2.5 doesn't fit in i32");
  CHECK_REFUSED(stream.fill(Buffer<const int>(ints), 1), bad_argument, "read-only");
  CHECK_REFUSED(stream.fill(ints.strided({2}, {2}), 1), bad_argument, "not contiguous");
}

TEST_CASE_FIXTURE(OnDevice, "copy takes buffers of one type and size that lie apart") {
  const Buffer<int> source = stream.upload(counting<int>(6)).reshape({2, 3});
  const Buffer<int> copy = stream.copy(source);
  CHECK(copy.shape() == Shape{2, 3});
  stream.copy(source.slice(4, 2), copy.slice(0, 2));
  CHECK(stream.download(copy) == Ints{4, 5, 2, 3, 4, 5});
  CHECK_REFUSED(stream.copy(source, copy.slice(0, 5)), bad_argument, "source has 6 i32",
                "has 5 i32");
  CHECK_REFUSED(stream.copy(source, copy.as<float>()), bad_argument, "6 f32");
  CHECK_REFUSED(stream.copy(copy.slice(0, 3), copy.slice(2, 3)), bad_argument, "overlap");
}

TEST_CASE_FIXTURE(OnDevice, "large transfers arrive whole, at any size and alignment") {
  for (const std::size_t count : {(2 << 20) + 1, (5 << 20) + 333}) {
    Ints host = counting<int>(count + 2);
    const Buffer<int> buffer = stream.upload(std::span(host).subspan(1, count));
    std::fill(host.begin(), host.end(), -1);
    stream.download(buffer, std::span(host).subspan(1, count));
    Ints expected = counting<int>(count + 2);
    expected.front() = expected.back() = -1;
    CHECK((host == expected));
  }
}

TEST_CASE_FIXTURE(OnDevice, "calls on host data are right time after time, small or large") {
  for (const std::size_t n : {3, 1000, 21'000, 22'000, 5, 1'100'000, 1}) {
    Floats y = counting<float>(n);
    Floats out(n);
    stream.dispatch("saxpy", 1, Floats(n, 2), y, out);
    stream.dispatch("saxpy", 1, Floats(n, 3), y, y);
    CHECK((out == counting<float>(n, 2)));
    CHECK((y == counting<float>(n, 3)));
  }
  Floats matrix(6, 9);
  stream.dispatch("mark_diagonal", view(matrix, {2, 2}, {3, 1}));
  CHECK(matrix == Floats{1, 0, 9, 0, 1, 9});
}

TEST_CASE_FIXTURE(OnDevice, "pinned memory is host data, and can be copied in a graph") {
  const PinnedBuffer<float> pinned = stream.allocate_pinned<float>(3);
  std::iota(pinned.begin(), pinned.end(), 1);
  stream.dispatch("saxpy", 1, pinned, pinned, pinned);
  CHECK(pinned[2] == 6);

  const Buffer<float> x = stream.allocate<float>(3);
  const Graph triple = stream.record([&] {
    stream.copy(pinned.buffer(), x);
    stream.dispatch("saxpy", 2, x, x, x);
    stream.copy(x, pinned.buffer());
  });
  stream.replay(triple);
  stream.replay(triple);
  stream.synchronize();
  CHECK(Floats(pinned.begin(), pinned.end()) == Floats{18, 36, 54});
}

TEST_CASE_FIXTURE(OnDevice, "wrapped memory is ordered between streams, and never freed") {
  const Buffer<unsigned> theirs = stream.upload(std::vector<unsigned>(6, 1));
  const Buffer<unsigned> sum = stream.upload(std::vector<unsigned>(6, 0));
  Buffer<unsigned> expected = stream.copy(sum);
  stream.dispatch("mix", theirs, expected, 1, 1'000'000);
  stream.synchronize();

  auto owner = std::make_shared<int>();
  Buffer<unsigned> wrapped = runtime.wrap<unsigned>(theirs.data(), {2, 3}, owner);
  CHECK(wrapped.device() == runtime.device());
  stream.dispatch("mix", wrapped, sum, 1, 1'000'000);
  runtime.stream().fill(wrapped, 5);
  CHECK(owner.use_count() == 2);
  wrapped = {};
  CHECK(owner.use_count() == 1);
  CHECK(stream.download(sum) == stream.download(expected));
  CHECK(stream.download(theirs) == std::vector<unsigned>(6, 5));

  CHECK_FALSE(runtime.wrap<const unsigned>(theirs.data(), 6).writable());
  CHECK_REFUSED(runtime.wrap<float>(static_cast<void*>(nullptr), 3), bad_argument, "null");
}

}  // namespace
}  // namespace kerndock::test
