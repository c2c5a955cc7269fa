#include "core/context.hpp"

#include <utility>

#include "backend/backends.hpp"
#include "backend/worker/isolating_device.hpp"
#include "backend/worker/worker.hpp"
#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "config/keys.hpp"
#include "config/settings.hpp"
#include "core/monitor.hpp"
#include "memory/allocation.hpp"

namespace kerndock {

Devices::Devices(const Config& config, const Log& log)
    : log_(log), config_(config), first_(open(config.device)) {}

Devices::~Devices() {
  const auto finish = [](const memory::Pool& pool) {
    if (backend::worker::Workers* workers = pool.device().workers()) workers->crew->stop_busy();
    Allocation::release_objects_of(pool);
  };
  finish(*first_);
  for (const std::shared_ptr<memory::Pool>& other : others_) finish(*other);
}

std::shared_ptr<memory::Pool> Devices::open(std::string_view name) const {
  config::check_isolation(config_);
  std::unique_ptr<backend::Device> device = backend::open_device(name, log_);
  if (!config_.isolate.empty()) {
    const backend::worker::Options options{
        config_.timeout, static_cast<std::size_t>(config_.spare_workers), config_.exact_blame};
    device = with_context(config::origin_of(config_, "plugins.isolate"), [&] {
      return backend::worker::with_workers(std::move(device), options, log_);
    });
  }
  return std::make_shared<memory::Pool>(std::move(device), config_.memory_limit);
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

std::vector<backend::Device*> Devices::all() {
  std::vector devices{&first_->device()};
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<memory::Pool>& other : others_) devices.push_back(&other->device());
  return devices;
}

Context::Context(Config given)
    : config(std::move(given)),
      log(parse_log_level(config.log_level), for_this_process(config.log_file), config.log_sink),
      devices(config, log),
      registry(config, log),
      graph_compiler(config, registry.jit().cache(), log) {}

Context::~Context() = default;

void Context::start() {
  if (config.isolate.empty() && config.timeout.count() != 0) {
    log.warn(
        "plugins.timeout does nothing, since it is only for plugins that plugins.isolate names");
  }
  for (const std::string& note : registry.idle_isolation()) log.warn("{} so far", note);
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
