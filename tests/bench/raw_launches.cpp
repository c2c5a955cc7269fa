// The baseline for python.py, which loads it: launches by the driver alone, in a C loop.

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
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
