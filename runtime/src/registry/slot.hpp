#pragma once

// What a kernel's name, or its handle, stands for through all its plugin's versions.

#include <atomic>
#include <memory>
#include <vector>

#include "memory/instance.hpp"
#include "registry/loaded_plugin.hpp"
#include "registry/overrides.hpp"

namespace kerndock {

struct KernelSlot : std::enable_shared_from_this<KernelSlot> {
  explicit KernelSlot(registry::KernelEntry& first) { point_at(first); }

  /// Call it during a `Rcu::ReadGuard`, or where there can be no reload.
  [[nodiscard]] registry::KernelEntry& current() const { return *entry_.load(); }
  /// The caller keeps the old entry's plugin until no dispatch can be using it.
  void point_at(registry::KernelEntry& entry) {
    plugin_ = entry.plugin.shared_from_this();
    const manifest::Manifest& manifest = entry.plugin.plugin().manifest();
    if (manifest.is_of_deployment || !manifest.requirements.empty()) may_lose_code = true;
    entry_ = &entry;
    if (backward) backward->point_at(*entry.plugin.find(entry.schema.backward.kernel));
  }

  /// `launch`, with the block that the deployment gives for the device, unless it has one.
  [[nodiscard]] Launch tuned(Launch launch, const backend::DeviceInfo& device) const {
    return registry::tuned(launch, overrides, device);
  }

  std::vector<KernelOverride> overrides;
  /// Whether its code may go with no reload: the host added it, or may replace what it calls.
  std::atomic<bool> may_lose_code = false;
  /// Null until it is asked for. It may be private, and so have no slot of its own.
  std::shared_ptr<KernelSlot> backward;
  /// The one that calls by name share.
  const std::shared_ptr<memory::Instance> instance = std::make_shared<memory::Instance>();

 private:
  std::atomic<registry::KernelEntry*> entry_;
  std::shared_ptr<registry::LoadedPlugin> plugin_;
};

}  // namespace kerndock
