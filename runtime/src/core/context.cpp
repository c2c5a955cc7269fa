#include "core/context.hpp"

#include <utility>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "config/settings.hpp"
#include "core/monitor.hpp"
#include "memory/allocation.hpp"

namespace kerndock {

Devices::Devices(const Config& config, const Log& log)
    : log_(log), memory_limit_(config.memory_limit), first_(open(config.device)) {}

Devices::~Devices() {
  Allocation::release_objects_of(*first_);
  for (const std::shared_ptr<memory::Pool>& other : others_) Allocation::release_objects_of(*other);
}

std::shared_ptr<memory::Pool> Devices::open(std::string_view name) const {
  return std::make_shared<memory::Pool>(backend::open_device(name, log_), memory_limit_);
}

const std::shared_ptr<memory::Pool>& Devices::get(std::string_view name) {
  const auto name_of = [](const auto& pool) -> const std::string& {
    return pool->device().info().name;
  };
  if (name.empty() || name == name_of(first_)) return first_;
  log_.forbid_in_sink("use another device");
  const std::lock_guard lock(mutex_);
  const auto find = [&](std::string_view spelling) -> const std::shared_ptr<memory::Pool>* {
    for (const std::shared_ptr<memory::Pool>& other : others_) {
      if (name_of(other) == spelling) return &other;
    }
    return spelling == name_of(first_) ? &first_ : nullptr;
  };
  if (const auto* known = find(name)) return *known;
  // Such names as `auto` turn out to be one that is open already.
  std::shared_ptr<memory::Pool> opened = open(name);
  const auto* known = find(name_of(opened));
  return known != nullptr ? *known : others_.emplace_back(std::move(opened));
}

void Devices::check_health() {
  log_.forbid_in_sink("ask after the devices' health");
  first_->device().check_health();
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<memory::Pool>& other : others_) other->device().check_health();
}

Context::Context(Config given)
    : config(std::move(given)),
      log(parse_log_level(config.log_level), for_this_process(config.log_file), config.log_sink),
      devices(config, log),
      registry(config, log) {}

Context::~Context() = default;

void Context::start() {
  preload();
  monitor = Monitor::make(config, log);
}

void Context::preload() const {
  for (const std::string& name : config.preload) {
    for (registry::KernelEntry* kernel : registry.kernels_called(name)) {
      with_context(config::origin_of(config, "plugins.preload"),
                   [&] { registry::Callee::latest(*kernel).load_all(device()); });
    }
  }
}

}  // namespace kerndock
