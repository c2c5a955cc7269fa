#include <cstring>

#include "fake_driver/on_fake_driver.hpp"

namespace kerndock::test {
namespace {

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value),
          sizeof value};  // NOLINT(bugprone-sizeof-expression)
}

TEST_CASE_FIXTURE(OnFakeDriver, "the driver is not touched until a runtime asks for a GPU") {
  Floats out(1);
  Runtime(Config{.device = "cpu"}).dispatch("saxpy", 1, Floats{1}, Floats{1}, out);
  CHECK(fake.calls == Names{});
}

TEST_CASE_FIXTURE(OnFakeDriver,
                  "code loads on the first dispatch; later ones are one launch each") {
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const Kernel saxpy = runtime.kernel("saxpy");
  const Buffer<float> x = stream.allocate<float>(5000);
  const Buffer<float> y = stream.allocate<float>(5000);
  CHECK(fake.images.empty());
  stream.dispatch(saxpy, 2.0, x, y, y);
  CHECK(fake.images.size() == 1);

  fake.calls.clear();
  stream.dispatch("saxpy", 2.0, x, y, y);
  CHECK(fake.calls == Names{"cuLaunchKernelEx"});
  const FakeDriver::Launch& launch = fake.launches.back();
  CHECK(launch.grid == std::array{5U, 1U, 1U});
  CHECK(launch.block == std::array{256U, 1U, 1U});
  CHECK(launch.parameters == Names{bytes_of(2.0F), bytes_of(x.data()), bytes_of(y.data()),
                                   bytes_of(y.data()), bytes_of(std::uint64_t{5000})});
}

TEST_CASE_FIXTURE(OnFakeDriver,
                  "small host arguments travel together, and tiny ones are read where they lie") {
  const Runtime runtime(config);
  Floats out(3);
  const auto call = [&] {
    runtime.dispatch("saxpy", 2, Floats(out.size()), Floats(out.size()), out);
  };
  call();
  call();
  CHECK(calls_in(call) == Names{"cuLaunchKernelEx", "cuStreamSynchronize"});
  out.resize(10'000);
  CHECK(calls_in(call) ==
        Names{"cuMemcpyAsync", "cuLaunchKernelEx", "cuMemcpyAsync", "cuStreamSynchronize"});
}

TEST_CASE_FIXTURE(OnFakeDriver, "a wrong call, or an empty one, never reaches the driver") {
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.allocate<float>(4);
  stream.dispatch("saxpy", 1, x, x, x);
  CHECK(calls_in([&] {
          CHECK_THROWS(stream.dispatch("saxpy", 1, x, x.slice(0, 2), x));
          CHECK_THROWS(stream.dispatch("saxpy", Launch{.block = {2048}}, 1, Floats(4), x, x));
          stream.dispatch("saxpy", 1, x, x, x, 0);
        }) == Names{});
}

TEST_CASE_FIXTURE(OnFakeDriver, "streams wait for each other only where one writes") {
  const Runtime runtime(config);
  Stream first = runtime.stream();
  Stream second = runtime.stream();
  Buffer<float> shared = first.allocate<float>(4);
  const Buffer<float> mine = first.allocate<float>(4);
  const Buffer<float> yours = second.allocate<float>(4);
  first.dispatch("saxpy", 1, shared, shared, mine);

  const auto waits_in = [&](const auto& action) {
    const Names calls = calls_in(action);
    return std::count(calls.begin(), calls.end(), "cuStreamWaitEvent");
  };
  const auto read_on_second = [&] { second.dispatch("saxpy", 1, shared, shared, yours); };
  const auto read_on_first = [&] { first.dispatch("saxpy", 1, shared, shared, mine); };
  CHECK(waits_in(read_on_second) == 1);
  CHECK(waits_in(read_on_second) == 0);
  CHECK(waits_in(read_on_first) == 0);
  CHECK(waits_in([&] { first.dispatch("saxpy", 1, mine, mine, shared); }) == 1);
  CHECK(waits_in(read_on_second) == 1);
  // The last writer reads again, so the reader must wait for it once more before it may write.
  CHECK(waits_in(read_on_first) == 0);
  CHECK(waits_in([&] { second.dispatch("saxpy", 1, yours, yours, shared); }) == 1);
  CHECK(waits_in(read_on_first) == 1);
  // The first is behind the second already, so the free goes there.
  CHECK(calls_in([&] { shared = {}; }) == Names{"cuMemFreeAsync"});
  CHECK(fake.work.back().after.size() == fake.work.size() - 1);
}

TEST_CASE_FIXTURE(OnFakeDriver, "a long-lived input doesn't keep the streams that have read it") {
  const Runtime runtime(config);
  const Buffer<float> input = runtime.stream().allocate<float>(4);
  const auto read_on_new_stream = [&] { std::ignore = runtime.stream().download(input); };
  read_on_new_stream();
  const std::size_t handles = fake.live.size();
  for (int i = 0; i < 100; ++i) read_on_new_stream();
  CHECK(fake.live.size() == handles);
}

}  // namespace
}  // namespace kerndock::test
