// A profiler's ranges, through NVTX.

#include <nvtx3/nvToolsExt.h>

#include "backend/profiler_range.hpp"
#include "base/system.hpp"

namespace kerndock::backend {

bool ProfilerRange::is_wanted() { return environment("NVTX_INJECTION64_PATH").has_value(); }

ProfilerRange::ProfilerRange(const std::string& name) { nvtxRangePushA(name.c_str()); }

ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

}  // namespace kerndock::backend
