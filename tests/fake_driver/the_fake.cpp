// What other tests rely on the fake driver to notice, shown with the driver's calls alone.

#include <cudaTypedefs.h>

#include <thread>

#include "fake_driver/on_fake_driver.hpp"

namespace kerndock::test {
namespace {

void* find(const char* name, int version) {
  void* function = nullptr;
  REQUIRE(cuGetProcAddress(name, &function, version, 0, nullptr) == CUDA_SUCCESS);
  return function;
}

#define DRIVER(name, version) reinterpret_cast<PFN_##name##_v##version>(find(#name, version))

struct ByHand : OnFakeDriver {
  std::shared_ptr<void> owner = make_their_stream();
  CUstream stream = static_cast<CUstream>(owner.get());
  CUevent event = nullptr;
  std::array<char, 8> bytes{};

  ByHand() {
    set_current_gpu(0);
    DRIVER(cuEventCreate, 2000)(&event, 0);
  }
  ~ByHand() { DRIVER(cuEventDestroy, 4000)(event); }

  void fill(CUstream on, unsigned char value) {
    DRIVER(cuMemsetD8Async, 3020)(reinterpret_cast<CUdeviceptr>(bytes.data()), value, 8, on);
  }
  [[nodiscard]] CUresult query() const { return DRIVER(cuEventQuery, 2000)(event); }
};

TEST_CASE_FIXTURE(ByHand, "slow work is unfinished until the host waits for it") {
  fake.is_slow = true;
  fill(stream, 1);
  DRIVER(cuEventRecord, 2000)(event, stream);
  fill(stream, 2);
  CHECK(query() == CUDA_ERROR_NOT_READY);
  DRIVER(cuEventSynchronize, 2000)(event);
  CHECK(fake.waited_for.contains(0));
  CHECK(DRIVER(cuStreamQuery, 2000)(stream) == CUDA_ERROR_NOT_READY);
  fill(nullptr, 3);
  CHECK(fake.work[2].after.contains(0));
  CHECK_FALSE(fake.work[2].after.contains(1));
  finish_work();
  CHECK(DRIVER(cuStreamQuery, 2000)(stream) == CUDA_SUCCESS);
  CHECK(fake.waited_for.size() == 1);
}

TEST_CASE_FIXTURE(ByHand, "after a fault, not even an event that was reached is ready") {
  fill(stream, 1);
  DRIVER(cuEventRecord, 2000)(event, stream);
  finish_work();
  CHECK(query() == CUDA_SUCCESS);
  fake.sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK(query() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_CASE_FIXTURE(ByHand, "a stream's id is its own, even if its handle was another's") {
  std::set<unsigned long long> ids;
  for (CUstream some : {stream, CUstream{}, CU_STREAM_LEGACY, stream}) {
    unsigned long long id = 0;
    DRIVER(cuStreamGetId, 12000)(some, &id);
    ids.insert(id);
    reuse_handle(stream);
  }
  CHECK(ids.size() == 3);
}

TEST_CASE_FIXTURE(ByHand, "the context and the capture mode are each thread's own") {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  DRIVER(cuThreadExchangeStreamCaptureMode, 10010)(&mode);
  begin_capture(stream);
  std::ignore = query();
  CHECK(fake.misuses.empty());
  std::thread([&] {
    std::ignore = query();
    fill(stream, 1);
  }).join();
  DRIVER(cuEventRecord, 2000)(event, stream);
  DRIVER(cuCtxSynchronize, 2000)();
  CHECK(end_capture(stream).is_spoilt);
  CHECK(std::exchange(fake.misuses, {}) ==
        Names{"cuEventQuery during a capture", "cuMemsetD8Async with no context",
              "cuEventRecord on a capturing stream", "cuCtxSynchronize during a capture"});
}

TEST_CASE_FIXTURE(ByHand, "a capture keeps its work and its objects, and runs nothing") {
  begin_capture(stream);
  fill(stream, 1);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  DRIVER(cuStreamGetCaptureInfo, 12030)
  (stream, &status, nullptr, &graph, nullptr, nullptr, nullptr);
  CHECK(status == CU_STREAM_CAPTURE_STATUS_ACTIVE);
  int destroyed = 0;
  const CUhostFn count = [](void* counter) { ++*static_cast<int*>(counter); };
  CUuserObject object = nullptr;
  DRIVER(cuUserObjectCreate, 11030)(&object, &destroyed, count, 2, 1);
  DRIVER(cuGraphRetainUserObject, 11030)(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  DRIVER(cuUserObjectRelease, 11030)(object, 1);
  Captured captured = end_capture(stream);
  CHECK_FALSE(captured.is_spoilt);
  CHECK(captured.work.size() == 1);
  CHECK(fake.work.empty());
  CHECK(bytes[0] == 0);
  CHECK(destroyed == 0);
  captured.graph.reset();
  CHECK(destroyed == 1);
}

TEST_CASE_FIXTURE(OnFakeDriver, "a changed graph's work compares with that of eager calls") {
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.allocate<float>(5000);
  const Buffer<float> y = stream.allocate<float>(5000);
  const auto calls = [&](float value, std::size_t offset) {
    stream.fill(x, value);
    stream.copy(x.slice(offset, 8), y.slice(0, 8));
    stream.dispatch("saxpy", value, x, y, y);
  };
  const auto work_of = [&](const auto& action) {
    fake.work.clear();
    action();
    REQUIRE(fake.work.size() == 3);
    return fake.work;
  };
  Graph graph = stream.record([&] { calls(1.5, 0); });
  const auto before = work_of([&] { stream.replay(graph); });
  graph.set(0, arg("value", 2.5));
  graph.set(1, arg("source", x.slice(8, 8)));
  graph.set(2, arg("a", 2.5));
  const auto after = work_of([&] { stream.replay(graph); });
  const auto eager = work_of([&] { calls(2.5, 8); });
  CHECK(after[2].grid == std::array{5U, 1U, 1U});
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(after[i].does_the_same_as(eager[i]));
    CHECK_FALSE(before[i].does_the_same_as(eager[i]));
  }
}

}  // namespace
}  // namespace kerndock::test
