#include "backend/device.hpp"

#include <limits>

#include "backend/cpu/cpu_device.hpp"
#include "backend/cuda/cuda_device.hpp"
#include "base/fail.hpp"

namespace kerndock {
namespace {

std::unique_ptr<Device> open_first_available(const Log& log) {
  try {
    std::unique_ptr<Device> gpu = open_cuda_device(0);
    log.info("using {} ({}), the first GPU", gpu->info().name, gpu->info().model);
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
  if (name == "auto") return open_first_available(log);
  if (name == "cpu") return open_cpu_device();

  constexpr std::string_view prefix = "cuda:";
  std::int64_t ordinal = name == "cuda" ? 0 : -1;
  if (name.starts_with(prefix)) ordinal = parse_integer(name.substr(prefix.size())).value_or(-1);
  if (ordinal < 0 || ordinal > std::numeric_limits<int>::max()) {
    fail(Code::bad_config, "the device is '{}', but must be auto, cpu, cuda or cuda:N", name);
  }
  return about(text("can't use {}", name),
               [&] { return open_cuda_device(static_cast<int>(ordinal)); });
}

std::vector<std::string> list_devices() {
  std::vector<std::string> names;
  try {
    for (int ordinal = 0; ordinal < count_cuda_devices(); ++ordinal)
      names.push_back(text("cuda:{}", ordinal));
  } catch (const Error& error) {
    if (error.code() != Code::no_device) throw;
  }
  names.emplace_back("cpu");
  return names;
}

}  // namespace kerndock
