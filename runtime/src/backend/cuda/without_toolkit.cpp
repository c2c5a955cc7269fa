// Takes the place of the rest of this folder in a build that has no CUDA headers.

#include "backend/cuda/cuda_device.hpp"
#include "backend/profiler_range.hpp"
#include "base/fail.hpp"

namespace kerndock::backend {

constinit const Backend cuda_backend{"cuda", cuda_capabilities, true, [] { return 0; },
                                     [](int /*ordinal*/) -> std::unique_ptr<Device> {
                                       fail(Code::no_device,
                                            "this Kerndock was built without the CUDA toolkit");
                                     }};

bool ProfilerRange::is_wanted() { return false; }
ProfilerRange::ProfilerRange(const std::string& /*name*/) {}
ProfilerRange::~ProfilerRange() = default;

}  // namespace kerndock::backend
