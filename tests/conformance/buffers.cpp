#include <optional>
#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

constexpr unsigned slow = 3000000;

unsigned slow_value(unsigned value) {
  for (unsigned round = 0; round < slow; ++round) value = (value ^ value >> 7) * 1664525 + 1;
  return value;
}

TEST_CASE_FIXTURE(OnDevice, "views share a buffer's memory") {
  const Buffer<int> all = stream.upload(counting<int>(6));
  CHECK(all.device() == runtime.device());
  CHECK(all.reshape({2, 3}).shape() == Shape{2, 3});
  CHECK(all.slice(2, 3).data() == all.data() + 2);
  CHECK(all.as<std::uint16_t>().size() == 12);
  stream.upload(Ints{7, 8}, all.slice(1, 2));
  Ints out(6);
  stream.download(all, std::span(out));
  CHECK(out == Ints{0, 7, 8, 3, 4, 5});
}

TEST_CASE_FIXTURE(OnDevice, "a view or a copy that doesn't fit is refused") {
  const Buffer<int> all = stream.allocate<int>(6);
  Ints five(5);
  CHECK_REFUSED(all.reshape({4, 2}), bad_argument, "[4, 2] has 8 elements, but the data has 6");
  CHECK_REFUSED(all.slice(5, 2), bad_argument, "2 elements from 5", "has 6");
  CHECK_REFUSED(all.slice(1, ~std::size_t{0}), bad_argument, "has 6");
  CHECK_REFUSED(all.strided({3}, {3}), bad_argument, "spans 7 elements");
  CHECK_REFUSED(all.slice(0, 3).as<double>(), bad_argument, "12 bytes as f64");
  CHECK_REFUSED(stream.upload(five, all), bad_argument, "host has 5 i32, but the device has 6 i32");
  CHECK_REFUSED(stream.upload(Floats(6), all), bad_argument, "6 f32", "6 i32");
  CHECK_REFUSED(stream.upload(Ints(6), Buffer<const int>(all)), bad_argument, "read-only");
  CHECK_REFUSED(stream.download(all, five), bad_argument, "host has 5 i32");
  CHECK_REFUSED(stream.download(all.strided({3}, {2})), bad_argument, "not contiguous");
  CHECK_REFUSED(stream.allocate<int>({2, -1}), bad_argument, "negative extent");
  CHECK_REFUSED(stream.allocate<int>({1LL << 40, 1LL << 40}), bad_argument, "too large");
}

TEST_CASE_FIXTURE(OnDevice, "running out of memory gives the size, and the runtime goes on") {
  CHECK_REFUSED(stream.allocate<char>(1LL << 50), out_of_memory, "1125899906842624 bytes");
  CHECK(stream.download(stream.upload(Ints{1})) == Ints{1});
}

TEST_CASE_FIXTURE(OnDevice, "a stream waits for another's write") {
  const Buffer<unsigned> out = stream.upload(std::vector<unsigned>(1));
  stream.dispatch("slow_fill", out, 1, slow);
  CHECK(runtime.stream().download(out) == std::vector{slow_value(1)});
}

TEST_CASE_FIXTURE(OnDevice, "a write waits for another stream's read") {
  const Buffer<float> x = stream.upload(Floats{1});
  const Buffer<float> out = stream.allocate<float>(1);
  Stream reader = runtime.stream();
  reader.dispatch("saxpy", 1, x, x, out);  // Loading the code would otherwise hide a missing wait.
  reader.dispatch("slow_fill", reader.allocate<unsigned>(1), 1, slow);
  reader.dispatch("saxpy", 2, x, x, out);
  stream.upload(Floats{100}, x);
  CHECK(reader.download(out) == Floats{3});
}

TEST_CASE_FIXTURE(OnDevice, "a write waits for the last writer's later reads") {
  const Buffer<float> x = stream.upload(Floats{1});
  const Buffer<float> out = stream.allocate<float>(1);
  stream.dispatch("saxpy", 1, x, x, out);
  Stream other = runtime.stream();
  CHECK(other.download(x) == Floats{1});
  stream.dispatch("slow_fill", stream.allocate<unsigned>(1), 1, slow);
  stream.dispatch("saxpy", 2, x, x, out);
  other.upload(Floats{100}, x);
  CHECK(stream.download(out) == Floats{3});
}

TEST_CASE_FIXTURE(OnDevice, "memory is not reused while another stream still writes it") {
  Stream other = runtime.stream();
  other.dispatch("slow_fill", stream.allocate<unsigned>(1), 1, slow);
  const Buffer<unsigned> next = stream.upload(std::vector<unsigned>{42});
  other.synchronize();
  CHECK(stream.download(next) == std::vector<unsigned>{42});
}

TEST_CASE_FIXTURE(OnDevice, "any number of streams may share a buffer") {
  const Buffer<float> one = stream.upload(Floats{1});
  const Buffer<float> sum = stream.upload(Floats{0});
  std::vector<Stream> streams;
  for (int i = 0; i < 100; ++i) {
    streams.push_back(runtime.stream());
    streams.back().dispatch("saxpy", 1, one, sum, sum);
  }
  CHECK(stream.download(sum) == Floats{100});
}

TEST_CASE("handles may be destroyed in any order, and on any thread") {
  std::optional<Runtime> runtime(test_config());
  std::optional<Stream> stream = runtime->stream();
  const Kernel saxpy = runtime->kernel("saxpy");
  Buffer<float> x = stream->upload(Floats{1, 2});
  runtime.reset();
  stream->dispatch(saxpy, 2, x, x, x);
  stream.reset();
  CHECK(saxpy.name() == "blas.saxpy");
  CHECK(Runtime(test_config()).stream().download(x) == Floats{3, 6});
  std::thread([last = std::move(x)] {}).join();
}

TEST_CASE_FIXTURE(OnDevice, "an empty handle, or another runtime's, is an error") {
  CHECK_REFUSED(Stream().synchronize(), bad_argument, "Stream is empty");
  CHECK_REFUSED(stream.dispatch(Kernel()), bad_argument, "Kernel is empty");
  CHECK_REFUSED(stream.dispatch(Runtime(test_config()).kernel("nothing")), bad_argument,
                "probe.nothing", "different runtimes");
}

}  // namespace
}  // namespace kerndock::test
