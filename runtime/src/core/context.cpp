#include "core/context.hpp"

#include <utility>

namespace kerndock {

Devices::Devices(const Config& config, const Log& log)
    : log_(log), memory_limit_(config.memory_limit), first_(open(config.device)) {}

OpenDevice Devices::open(std::string_view name) const {
  std::unique_ptr<Device> device = open_device(name, log_);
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

}  // namespace kerndock
