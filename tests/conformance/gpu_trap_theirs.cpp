// A trap spoils the GPU for the whole process, so this file has a process to itself.

#include "conformance/other_library.hpp"
#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(WithTheirStream, "calls that were seen to finish aren't blamed for their crash") {
  void* module = nullptr;
  void* crash = nullptr;
  call_driver("cuModuleLoadData", &module,
              ".version 7.0\n.target sm_75\n.address_size 64\n.entry crash() { trap; }");
  call_driver("cuModuleGetFunction", &crash, module, "crash");

  // One is seen by an event, and one by a stream that follows. Only they see the last.
  const Buffer<float> x = stream.upload(Floats{1});
  Stream second = runtime.stream();
  stream.dispatch("saxpy", 1, x, x, x);
  stream.event().synchronize();
  second.dispatch("axpy", 1, x, x, x);
  std::ignore = runtime.stream().download(x);
  const ArrayView array{type_of<float>, x.data(), Layout(1), 0};
  const float factor = 1;
  const Argument all = Argument::array(array);
  runtime.dispatch_on(theirs, 0, runtime.kernel("saxpy"), {},
                      std::array{detail::erase(factor), all, all, all});
  call_driver("cuStreamSynchronize", theirs);

  call_driver("cuLaunchKernel", crash, 1U, 1U, 1U, 1U, 1U, 1U, 0U, theirs, nullptr, nullptr);
  CHECK(try_driver("cuStreamSynchronize", theirs) != 0);
  CHECK_MENTIONS(runtime.health().problem, "In flight: none of Kerndock's.");
}

}  // namespace
}  // namespace kerndock::test
