// Graphs, host data and many threads, beside what one would write with the raw driver.

#include <barrier>
#include <thread>

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
#include "bench/workload.hpp"

namespace kerndock::bench {
namespace {

constexpr std::size_t small = 1024;

/// 100 small calls, each of which updates one of `chains` arrays.
void graphs(const Runtime& runtime, const RawSaxpy& raw, std::size_t chains) {
  constexpr std::size_t calls = 100;
  Workload w(runtime, small * calls);
  const Buffer<float> x = w.x.slice(0, small);
  const auto array = [&](std::size_t call) { return w.y.slice(call % chains * small, small); };
  const auto by_hand = [&] {
    for (std::size_t call = 0; call < calls; ++call) {
      const CUdeviceptr y = address_of(w.y) + call % chains * small * sizeof(float);
      raw(w.native(), 1e-3F, address_of(x), y, y, small);
    }
  };
  CUgraph captured = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(w.native(), CU_STREAM_CAPTURE_MODE_GLOBAL));
  by_hand();
  check(cuStreamEndCapture(w.native(), &captured));
  check(cuGraphInstantiate(&executable, captured, 0));
  const Graph graph = w.stream.record([&] {
    for (std::size_t call = 0; call < calls; ++call) {
      w.stream.dispatch("saxpy", 1e-3F, x, array(call), array(call));
    }
  });

  const auto per_call = [&](auto work) {
    return [&w, work] {
      constexpr int times = 5;
      return microseconds([&] {
               for (int i = 0; i < times; ++i) work();
               w.stream.synchronize();
             }) /
             (times * calls);
    };
  };
  compare(
      "100 small calls in " + std::to_string(chains) + " chains, for each call until all are done",
      "us", 101,
      {{"recorded and replayed", per_call([&] { w.stream.replay(graph); })},
       {"a stream-captured graph", per_call([&] { check(cuGraphLaunch(executable, w.native())); })},
       {"cuLaunchKernel", per_call(by_hand)}});
  cuGraphExecDestroy(executable);
  cuGraphDestroy(captured);
}

void host_call(const Runtime& runtime, const RawSaxpy& raw) {
  Stream stream = runtime.stream();
  auto* native = static_cast<CUstream>(stream.native());
  const std::vector<float> x(small, 1);
  const std::vector<float> y(small, 2);
  std::vector<float> out(small);
  constexpr std::size_t bytes = small * sizeof(float);
  const auto by_hand = [&](bool from_pool) {
    std::array<CUdeviceptr, 3> on_device{};
    for (CUdeviceptr& memory : on_device) {
      check(from_pool ? cuMemAllocAsync(&memory, bytes, native) : cuMemAlloc(&memory, bytes));
    }
    check(cuMemcpyHtoDAsync(on_device[0], x.data(), bytes, native));
    check(cuMemcpyHtoDAsync(on_device[1], y.data(), bytes, native));
    raw(native, 2, on_device[0], on_device[1], on_device[2], small);
    check(cuMemcpyDtoHAsync(out.data(), on_device[2], bytes, native));
    check(cuStreamSynchronize(native));
    for (const CUdeviceptr memory : on_device) {
      check(from_pool ? cuMemFreeAsync(memory, native) : cuMemFree(memory));
    }
  };
  // Or the default pool would give its memory back at each wait.
  CUmemoryPool pool = nullptr;
  cuuint64_t keep = 1 << 30;
  check(cuDeviceGetDefaultMemPool(&pool, 0));
  check(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep));

  const auto per_call = [](auto call) {
    return [call] {
      constexpr int calls = 20;
      return microseconds([&] {
               for (int i = 0; i < calls; ++i) call();
             }) /
             calls;
    };
  };
  compare("A whole saxpy on host vectors of 4 KB", "us", 101,
          {{"a dispatch", per_call([&] { stream.dispatch("saxpy", 2, x, y, out); })},
           {"allocate from a pool, copy, launch, copy, free", per_call([&] { by_hand(true); })},
           {"the same with cuMemAlloc", per_call([&] { by_hand(false); })}});
}

void transfers(const Runtime& runtime) {
  constexpr std::size_t bytes = std::size_t{1} << 30;
  Stream stream = runtime.stream();
  auto* native = static_cast<CUstream>(stream.native());
  std::vector<float> pageable(bytes / sizeof(float), 1);
  const PinnedBuffer<float> pinned = stream.allocate_pinned<float>(pageable.size());
  const Buffer<float> buffer = stream.upload(pageable);
  const auto rate = [&](auto copy) {
    return [&stream, copy] {
      return bytes / 1000.0 / microseconds([&] {
               copy();
               stream.synchronize();
             });
    };
  };
  compare("Uploading 1 GiB", "GB/s", 7,
          {{"the driver, from pageable memory", rate([&] {
              check(cuMemcpyHtoDAsync(address_of(buffer), pageable.data(), bytes, native));
            })},
           {"upload, from pageable memory", rate([&] { stream.upload(pageable, buffer); })},
           {"upload, from pinned memory", rate([&] { stream.upload(pinned, buffer); })}});
  compare("Downloading 1 GiB", "GB/s", 7,
          {{"the driver, into pageable memory", rate([&] {
              check(cuMemcpyDtoHAsync(pageable.data(), address_of(buffer), bytes, native));
            })},
           {"download, into pageable memory", rate([&] { stream.download(buffer, pageable); })},
           {"download, into pinned memory", rate([&] { stream.download(buffer, pinned); })}});
}

void threads(const Runtime& runtime, const RawSaxpy& raw) {
  constexpr int count = 8;
  constexpr int calls = 1000;
  std::vector<Workload> workloads;
  for (int i = 0; i < count; ++i) workloads.emplace_back(runtime, small);
  const auto rate = [&](auto call) {
    return [&workloads, call] {
      std::barrier together(count + 1);
      std::vector<std::jthread> workers;
      for (Workload& w : workloads) {
        workers.emplace_back([&] {
          enter_context();
          together.arrive_and_wait();
          for (int i = 0; i < calls; ++i) call(w);
          together.arrive_and_wait();
          w.stream.synchronize();
        });
      }
      together.arrive_and_wait();
      return 1000.0 * count * calls / microseconds([&] { together.arrive_and_wait(); });
    };
  };
  compare("Calls from eight threads, each with a stream", "k/s", 41,
          {{"cuLaunchKernel", rate([&](Workload& w) {
              raw(w.native(), 2, address_of(w.x), address_of(w.y), address_of(w.out), small);
            })},
           {"checked, by name",
            rate([](Workload& w) { w.stream.dispatch("saxpy", 2.0F, w.x, w.y, w.out); })}});
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const kerndock::Runtime runtime({.device = "cuda", .optimize_graphs = false});
  enter_context();
  const RawSaxpy raw(contents_of(KERNDOCK_RAW_SAXPY));
  for (const std::size_t chains : {1, 4, 10, 100}) graphs(runtime, raw, chains);
  host_call(runtime, raw);
  transfers(runtime);
  threads(runtime, raw);
}
