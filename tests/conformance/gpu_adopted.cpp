// Streams and memory that belong to another library.

#include "conformance/other_library.hpp"
#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(WithTheirStream, "calls are captured, a kernel's first among them" *
                                       doctest::skip(is_isolated())) {
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> x = stream.upload(Floats{1, 2, 3});
  const Buffer<float> total = stream.allocate<float>(1);
  const Graph ours =
      stream.record([&] { stream.dispatch("add_to", x, 1, stream.allocate<float>(3)); });
  void* graph = capture([&] {
    adopted.dispatch("saxpy", 1, x, x, x);
    adopted.dispatch("sum", x, total);
    adopted.replay(ours);
  });
  CHECK(adopted.download(x) == Floats{1, 2, 3});
  call_driver("cuGraphLaunch", graph, theirs);
  call_driver("cuGraphLaunch", graph, theirs);
  CHECK(stream.download(total) == Floats{24});
}

TEST_CASE_FIXTURE(WithTheirStream, "nothing that the runtime does or refuses spoils a capture" *
                                       doctest::skip(is_isolated())) {
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> x = adopted.upload(Floats{1, 2});
  Buffer<float> dropped = adopted.allocate<float>(1000);
  Floats host(2);
  void* graph = capture([&] {
    adopted.dispatch("saxpy", 1, x, x, x);
    CHECK_REFUSED(adopted.dispatch("saxpy", 1, x, x, host), not_recordable, "is capturing");
    CHECK_REFUSED(adopted.download(x), not_recordable, "download can't be done while");
    CHECK_REFUSED(adopted.synchronize(), not_recordable, "is capturing");
    CHECK_REFUSED(adopted.allocate<float>(1), not_recordable, "allocate");
    CHECK_REFUSED(stream.dispatch("saxpy", 1, x, x, x), not_recordable, "blas.saxpy: x: another");

    dropped = {};
    for (int i = 0; i < 2; ++i) stream.dispatch("saxpy", 1, Floats(2, 1), host, host);
    CHECK(stream.download(stream.upload(Floats(2 << 20, 1))).back() == 1);
    stream.event().synchronize();
  });
  CHECK(host == Floats(2, 2));
  CHECK(runtime.memory().used == 8);
  call_driver("cuGraphLaunch", graph, theirs);
  CHECK(stream.download(x) == Floats{2, 4});
}

TEST_CASE_FIXTURE(WithTheirStream, "work on an adopted stream is waited for after that has gone") {
  const Buffer<unsigned> expected = stream.allocate<unsigned>(1);
  const Buffer<unsigned> late = stream.upload(std::vector<unsigned>{0});
  stream.dispatch("slow_fill", expected, 1, 3'000'000);
  stream.synchronize();
  runtime.adopt_stream(theirs).dispatch("slow_fill", late, 1, 3'000'000);
  call_driver("cuStreamDestroy_v2", theirs);
  call_driver("cuStreamCreate", &theirs, 1U);
  const std::vector<unsigned> seen = stream.download(late);
  CHECK(seen == stream.download(expected));
}

TEST_CASE_FIXTURE(WithTheirStream, "the per-thread stream, and another context's, are refused") {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  CHECK_REFUSED(runtime.adopt_stream(reinterpret_cast<void*>(2)), bad_argument, "per-thread");
  void* context = nullptr;
  call_driver("cuCtxCreate_v2", &context, 0U, 0);
  call_driver("cuStreamCreate", &theirs, 1U);
  CHECK_REFUSED(runtime.adopt_stream(theirs), bad_argument, "not of cuda:0's primary context");
  call_driver("cuCtxDestroy_v2", context);
}

TEST_CASE_FIXTURE(WithTheirStream, "only a GPU's memory is wrapped, and no more than there is") {
  float* memory = nullptr;
  call_driver("cuMemAlloc_v2", &memory, std::size_t{4096});
  stream.fill(runtime.wrap(memory, 1024), 3);
  stream.synchronize();
  CHECK(stream.download(runtime.wrap(memory + 1023, 1)) == Floats{3});
  CHECK_REFUSED(runtime.wrap(memory + 1, 1024), bad_argument, "4096 bytes", "ends after 4092");
  Floats host(3);
  CHECK_REFUSED(runtime.wrap(host.data(), 3), bad_argument, "is not a GPU's memory");
  call_driver("cuMemFree_v2", memory);
}

TEST_CASE_FIXTURE(OnDevice, "a higher priority reaches the driver, which counts downwards") {
  const auto priority_of = [&](int priority) {
    int level = 1;
    call_driver("cuStreamGetPriority", runtime.stream({.priority = priority}).native(), &level);
    return level;
  };
  CHECK(priority_of(0) == 0);
  CHECK(priority_of(1) == -1);
  CHECK(priority_of(1000) <= -1);
}

}  // namespace
}  // namespace kerndock::test
