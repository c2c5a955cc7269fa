#include "conformance/other_library.hpp"
#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

void* current_context() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

void use_a_runtime() {
  OnDevice device;
  Floats out(3);
  const Buffer<float> x = device.stream.upload(Floats{1, 2, 3});
  device.runtime.dispatch("saxpy", 2, x, Floats{10, 20, 30}, out);
  CHECK(out == Floats{12, 24, 36});
  Ints large = counting<int>(15000);
  device.stream.dispatch("reverse", large);
  CHECK(large.front() == 14999);
}

TEST_CASE("a thread with no context is left with none") {
  use_a_runtime();
  CHECK(current_context() == nullptr);
}

TEST_CASE("another library's context is as it was") {
  void* theirs = nullptr;
  call_driver("cuCtxCreate_v2", &theirs, 0U, 0);
  use_a_runtime();
  CHECK(current_context() == theirs);
  call_driver("cuCtxDestroy_v2", theirs);
}

TEST_CASE_FIXTURE(OnDevice, "pinned memory may be changed as soon as its upload returns") {
  void* primary = nullptr;
  float* pinned = nullptr;
  call_driver("cuDevicePrimaryCtxRetain", &primary, 0);
  call_driver("cuCtxPushCurrent_v2", primary);
  call_driver("cuMemAllocHost_v2", &pinned, sizeof(float));
  call_driver("cuCtxPopCurrent_v2", &primary);

  *pinned = 1;
  stream.dispatch("slow_fill", stream.allocate<unsigned>(1), 1, 3000000);
  const Buffer<float> copy = stream.upload(std::span(pinned, 1));
  *pinned = 2;
  CHECK(stream.download(copy) == Floats{1});
  call_driver("cuMemFreeHost", pinned);
}

}  // namespace
}  // namespace kerndock::test
