// The baselines for python.py, which loads it: work done by the driver alone, in C loops.

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
#include "bench/raw_calls.hpp"
#include "bench/workload.hpp"

/// Returns the microseconds that each launch took.
extern "C" __attribute__((visibility("default"))) double time_raw_launches(
    CUstream stream, CUdeviceptr x, CUdeviceptr y, CUdeviceptr out, std::size_t n, int calls) {
  using namespace kerndock::bench;
  static const RawSaxpy& raw = *[] {
    enter_context();
    return std::make_unique<RawSaxpy>(contents_of(KERNDOCK_RAW_SAXPY)).release();
  }();
  return microseconds([&] {
           for (int i = 0; i < calls; ++i) raw(stream, 2.0F, x, y, out, n);
         }) /
         calls;
}

/// Returns the microseconds that the host took for each change and launch of a `RawChain`, which is
/// made on the first call's `state`.
extern "C" __attribute__((visibility("default"))) double time_raw_changes(CUstream stream,
                                                                          float* state,
                                                                          bool changes_rate,
                                                                          int steps) {
  using namespace kerndock::bench;
  static RawChain& chain = *[&] {
    enter_context();
    return std::make_unique<RawChain>(*std::make_unique<RawModule>().release(), state).release();
  }();
  static int next = 0;
  double total = 0;
  for (int i = 0; i < steps; ++i) {
    ++next;
    total += microseconds([&] {
      chain.change_and_launch(stream, changes_rate ? static_cast<float>(next) : 0,
                              changes_rate ? 0 : next);
    });
    check(cuStreamSynchronize(stream));
  }
  return total / steps;
}
