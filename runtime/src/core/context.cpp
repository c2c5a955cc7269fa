#include "core/context.hpp"

#include <utility>

#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "config/settings.hpp"
#include "core/monitor.hpp"

namespace kerndock {

Devices::Devices(const Config& config, const Log& log)
    : log_(log), memory_limit_(config.memory_limit), first_(open(config.device)) {}

OpenDevice Devices::open(std::string_view name) const {
  std::unique_ptr<backend::Device> device = backend::open_device(name, log_);
  auto pool = std::make_shared<Pool>(device->info().name, memory_limit_);
  return {std::move(device), std::move(pool)};
}

const OpenDevice& Devices::get(std::string_view name) {
  if (name.empty() || name == first_.info().name) return first_;
  const std::lock_guard lock(mutex_);
  const auto find = [&](std::string_view spelling) -> const OpenDevice* {
    for (const OpenDevice& other : others_) {
      if (other.info().name == spelling) return &other;
    }
    return spelling == first_.info().name ? &first_ : nullptr;
  };
  if (const OpenDevice* known = find(name)) return *known;
  // Such names as `auto` turn out to be one that is open already.
  OpenDevice opened = open(name);
  const OpenDevice* known = find(opened.info().name);
  return known != nullptr ? *known : others_.emplace_back(std::move(opened));
}

void Devices::check_health() {
  first_.device->check_health();
  const std::lock_guard lock(mutex_);
  for (const OpenDevice& other : others_) other.device->check_health();
}

Context::Context(Config given)
    : config(std::move(given)),
      log(parse_log_level(config.log_level), for_this_process(config.log_file), config.log_sink),
      devices(config, log),
      registry(config, log) {}

Context::~Context() = default;

void Context::start() {
  preload();
  monitor = Monitor::make(config);
}

void Context::preload() const {
  for (const std::string& name : config.preload) {
    for (registry::KernelEntry* kernel : registry.kernels_called(name)) {
      with_context(config::origin_of(config, "plugins.preload"),
                   [&] { kernel->load_all(device()); });
    }
  }
}

}  // namespace kerndock
