// Takes the place of the rest of this folder in a build that has no CUDA headers.

#include "backend/cuda/cuda_device.hpp"
#include "backend/profiler_range.hpp"
#include "base/fail.hpp"

namespace kerndock::backend {

std::unique_ptr<Device> open_cuda_device(int /*ordinal*/) {
  fail(Code::no_device, "this Kerndock was built without the CUDA toolkit");
}

int count_cuda_devices() { return 0; }

bool ProfilerRange::is_wanted() { return false; }
ProfilerRange::ProfilerRange(const std::string& /*name*/) {}
ProfilerRange::~ProfilerRange() = default;

}  // namespace kerndock::backend
