#include <latch>
#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

template <class Work>
void on_eight_threads(const Work& work) {
  std::latch start(8);
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([&, id] {
      start.arrive_and_wait();
      CHECK_NOTHROW(work(id));
    });
  }
}

TEST_CASE("threads that race to a plugin's first dispatch all get their answers") {
  for (int round = 0; round < 10; ++round) {
    const Runtime runtime(test_config());
    on_eight_threads([&](int id) {
      Floats out(2000);
      runtime.dispatch("saxpy", id, Floats(2000, 1), Floats(2000, 10), out);
      CHECK(out == Floats(2000, static_cast<float>(10 + id)));
    });
  }
}

TEST_CASE_FIXTURE(OnDevice, "threads share a kernel and an input, each on its own stream") {
  const Kernel saxpy = runtime.kernel("saxpy");
  const Buffer<const float> ones = stream.upload(Floats(5000, 1));
  on_eight_threads([&](int id) {
    Stream own = runtime.stream();
    const Buffer<float> sum = own.upload(Floats(5000, 0));
    for (int i = 0; i < 100; ++i) own.dispatch(saxpy, id, ones, sum, sum);
    CHECK(own.download(sum) == Floats(5000, static_cast<float>(100 * id)));
  });
}

TEST_CASE_FIXTURE(OnDevice, "a stream may move to a thread that has never touched the device") {
  Floats out;
  std::thread([&] {
    const Buffer<float> x = stream.upload(Floats{1, 2});
    stream.dispatch("saxpy", 1, x, x, x);
    out = stream.download(x);
  }).join();
  CHECK(out == Floats{2, 4});
}

}  // namespace
}  // namespace kerndock::test
