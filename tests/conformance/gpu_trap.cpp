// A trap spoils the GPU for the whole process, so this file has a process to itself.

#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "after a trap, every call reports it, and destructors stay quiet") {
  const Buffer<float> x = stream.upload(Floats{1});
  Floats sums(1);
  stream.dispatch("row_sums", x.reshape({1, 1}), sums, nullptr);
  stream.dispatch("saxpy", 1, x, x, x);
  CHECK(runtime.health().ok());
  stream.dispatch("trap", 200);
  stream.dispatch("saxpy", 1, x, x, x);
  std::string heard;
  stream.then([&] { heard = "nothing"; }, [&](const Error& error) { heard = error.what(); });
  for (int poll = 0; poll < 2000 && runtime.health().ok(); ++poll) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const Health health = runtime.health();

  const Error first = error_of([&] { stream.synchronize(); });
  CHECK(health.problem == first.what());
  CHECK(heard == first.what());
  CHECK(first.code() == Code::device_fault);
  CHECK_MENTIONS(first.what(), "a kernel crashed on cuda:0", "In flight: blas.saxpy, gpu.trap.",
                 "must restart");
  CHECK_REFUSED(stream.dispatch("saxpy", 1, x, x, x), device_fault, first.what());
  CHECK_REFUSED(stream.synchronize_for(std::chrono::seconds(0)), device_fault, first.what());
  CHECK_REFUSED(stream.download(x), device_fault, first.what());
  CHECK_REFUSED(runtime.dispatch("saxpy", 1, Floats{1}, Floats{1}, sums), device_fault,
                first.what());
  CHECK_REFUSED(Runtime(test_config()).stream().upload(sums), device_fault, first.what());
}

}  // namespace
}  // namespace kerndock::test
