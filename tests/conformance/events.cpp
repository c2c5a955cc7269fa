#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "an event orders what the runtime can't see") {
  const Buffer<unsigned> memory = stream.upload(std::vector<unsigned>{0});
  stream.dispatch("slow_fill", memory, 1, 0);
  const Event start = stream.event();
  stream.dispatch("slow_fill", memory, 1, 2'000'000);
  const Event filled = stream.event();

  Stream other = runtime.stream({.priority = 1});
  other.wait(filled);
  const std::vector<unsigned> seen = other.download(runtime.wrap(memory.data(), 1));
  CHECK(filled.ready());
  CHECK(seen == stream.download(memory));
  CHECK(filled.since(start).count() > 0);
  CHECK(start.since(filled) == -filled.since(start));
  std::thread([&] { filled.synchronize(); }).join();
  CHECK_REFUSED(stream.wait(Event{}), bad_argument, "this Event is empty");
}

TEST_CASE_FIXTURE(OnDevice,
                  "a buffer that is dropped while another stream reads it is not reused") {
  const std::vector<unsigned> ones(1000, 1);
  Stream reader = runtime.stream();
  const Buffer<unsigned> expected = stream.upload(ones);
  stream.dispatch("mix", stream.upload(ones), expected, 1, 200'000);
  stream.synchronize();

  const Buffer<unsigned> result = reader.upload(ones);
  reader.dispatch("mix", stream.upload(ones), result, 1, 200'000);
  stream.fill(stream.allocate<unsigned>(1000), 77);
  CHECK(reader.download(result) == stream.download(expected));
}

TEST_CASE_FIXTURE(OnDevice, "the default stream can be adopted") {
  Stream adopted = runtime.adopt_stream(nullptr);
  const Buffer<float> x = stream.upload(Floats{1, 2});
  std::thread([&] { adopted.dispatch("saxpy", 1, x, x, x); }).join();
  CHECK(adopted.native() == nullptr);
  CHECK(stream.download(x) == Floats{2, 4});
}

TEST_CASE_FIXTURE(OnDevice, "a runtime has streams on every device that it lists") {
  const Kernel saxpy = runtime.kernel("saxpy");
  const Buffer<float> x = stream.upload(Floats{1, 2});
  CHECK(Runtime::devices().back() == "cpu");
  for (const std::string& device : Runtime::devices()) {
    Stream there = runtime.stream({device});
    const Buffer<float> copy = there.copy(x);
    CHECK(copy.device() == device);
    there.dispatch(saxpy, 2, copy, copy, copy);
    stream.wait(there.event());
    CHECK(stream.download(stream.copy(copy)) == Floats{3, 6});
    CHECK(runtime.memory(device).used == (device == x.device() ? 16 : 8));
    if (device == x.device()) continue;
    CHECK_REFUSED(there.dispatch(saxpy, 2, x, copy, copy), bad_argument,
                  "blas.saxpy: x is on " + x.device(),
                  "stream.copy(buffer) makes a copy on " + device);
    CHECK_REFUSED(there.record([&] { there.copy(x, copy); }), not_recordable, "between devices");
    CHECK_REFUSED(there.replay(stream.record([] {})), bad_argument, "recorded on " + x.device());
  }
  CHECK_REFUSED(runtime.stream({"gpu"}), bad_config, "cuda:N");
}

}  // namespace
}  // namespace kerndock::test
