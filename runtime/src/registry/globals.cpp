#include "registry/globals.hpp"

#include <mutex>

#include "base/fail.hpp"

namespace kerndock::registry {
namespace {

void write_now(backend::Global& global, backend::Device& device, std::string_view bytes) {
  const std::unique_ptr<backend::Queue> queue = device.make_queue(0);
  global.write(*queue, bytes);
  queue->synchronize();
}

}  // namespace

void HostGlobals::add_version(const std::shared_ptr<GlobalsHolder>& version) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, value] : values_) {
    backend::Device& device = *key.second;
    const std::unique_ptr<backend::Global> its = version->global_like(value.global, device);
    if (!its) {
      fail(Code::bad_plugin, "it drops or changes {}, which the host has set",
           value.global.full_name);
    }
    write_now(*its, device, value.bytes);
  }
  std::erase_if(versions_, [](const auto& known) { return known.expired(); });
  versions_.push_back(version);
}

void HostGlobals::add_copy(
    backend::Device& device, const std::function<bool()>& enlist,
    const std::function<std::unique_ptr<backend::Global>(const std::string&)>& find) {
  const std::lock_guard lock(mutex_);
  if (!enlist()) return;
  for (const auto& [key, value] : values_) {
    const auto its = key.second == &device ? find(key.first) : nullptr;
    if (its) write_now(*its, device, value.bytes);
  }
}

void HostGlobals::set(GlobalsHolder& own, const manifest::GlobalSchema& global,
                      backend::Device& device, backend::Queue& queue, std::string_view bytes) {
  std::vector<std::shared_ptr<GlobalsHolder>> live;
  std::unique_lock lock(mutex_);
  for (const std::weak_ptr<GlobalsHolder>& version : versions_) {
    if (auto alive = version.lock()) live.push_back(std::move(alive));
  }
  Value& value = values_[{global.name, &device}];
  value.global = global;
  value.bytes = bytes;
  lock.unlock();
  // Only now, so that a copy which is being added gets it one way or the other.
  own.global_like(global, device)->write(queue, bytes);
  for (const std::shared_ptr<GlobalsHolder>& version : live) {
    // An old version's files may have gone, and its graphs have loaded all that they use.
    const bool is_wanted = version == live.back() || version->has_loaded(global, device);
    if (version.get() == &own || !is_wanted) continue;
    if (const auto its = version->global_like(global, device)) its->write(queue, bytes);
  }
}

void HostGlobals::note_given(const std::string& name) {
  const std::lock_guard lock(given_mutex_);
  given_.insert(name);
}

bool HostGlobals::was_given(const std::string& name) {
  const std::lock_guard lock(given_mutex_);
  return given_.contains(name);
}

}  // namespace kerndock::registry
