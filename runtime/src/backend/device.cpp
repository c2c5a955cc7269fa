#include "backend/device.hpp"

#include <algorithm>

#include "backend/cpu/cpu_device.hpp"
#include "backend/cuda/cuda_device.hpp"
#include "base/device_name.hpp"
#include "base/fail.hpp"
#include "base/ranks.hpp"

namespace kerndock::backend {
namespace {

/// Ranks beyond the GPUs that the driver shows share them in turn.
std::unique_ptr<Device> open_available(int rank, const Log& log) {
  try {
    std::unique_ptr<Device> gpu =
        open_cuda_device(rank == 0 ? 0 : rank % std::max(count_cuda_devices(), 1));
    log.info("using {} ({}), {}", gpu->info().name, gpu->info().model,
             rank == 0 ? "the first GPU" : text("for local rank {}", rank));
    return gpu;
  } catch (const Error& error) {
    // A driver that is there but broken is not a reason to run slowly without a word.
    if (error.code() != Code::no_device) throw;
    log.info("using the CPU, because {}", error.what());
    return open_cpu_device();
  }
}

}  // namespace

std::unique_ptr<Device> open_device(std::string_view name, const Log& log) {
  if (const std::optional<int> ordinal = check_device_name(name)) {
    return with_context(text("can't use {}", name), [&] { return open_cuda_device(*ordinal); });
  }
  if (name == "cpu") return open_cpu_device();
  return open_available(name == "local-rank" ? find_rank().local : 0, log);
}

std::vector<std::string> list_devices() {
  std::vector<std::string> names;
  try {
    for (int ordinal = 0; ordinal < count_cuda_devices(); ++ordinal) {
      names.push_back(text("cuda:{}", ordinal));
    }
  } catch (const Error& error) {
    if (error.code() != Code::no_device) throw;
  }
  names.emplace_back("cpu");
  return names;
}

}  // namespace kerndock::backend
