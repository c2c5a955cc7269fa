// How one version of a plugin takes over from another.

#include <algorithm>

#include "base/fail.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::registry {
namespace {

/// Each parameter as spelled, less its spaces, with the type that it has in this signature.
std::vector<std::string> contract_of(const schema::Signature& signature) {
  std::vector<std::string> parameters;
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_passed()) {
      parameters.push_back(replace_all(parameter.spelling, " ", "") + to_string(parameter.type));
    }
  }
  return parameters;
}

void check_takes_the_same(const schema::KernelSchema& old, const schema::KernelSchema& fresh) {
  for (const schema::Signature& signature : old.signatures) {
    const auto is_same = [&](const schema::Signature& other) {
      return contract_of(other) == contract_of(signature);
    };
    if (std::any_of(fresh.signatures.begin(), fresh.signatures.end(), is_same)) continue;
    fail(Code::bad_plugin, "it changes the parameters or types of {}, from {} to {}", old.full_name,
         old.parameter_list(), fresh.parameter_list());
  }
}

}  // namespace

bool LoadedPlugin::is_outdated_by(const Plugin& fresh) const {
  return fresh.location() != plugin_->location() ||
         fresh.manifest().source != plugin_->manifest().source ||
         fresh.locked() != plugin_->locked() || plugin_->has_changed();
}

void LoadedPlugin::prepare_to_replace(LoadedPlugin& old) {
  for (const KernelEntry& before : old.kernels_) {
    KernelEntry* now = find(before.schema.name);
    if (now == nullptr) fail(Code::bad_plugin, "it no longer has {}", before.schema.full_name);
    check_takes_the_same(before.schema, now->schema);
  }
  // Asking for no file's images opens a library, and compiles nothing.
  std::ignore = images({}, backend::DeviceInfo{});
  for (const KernelEntry& before : old.kernels_) {
    for (backend::Device* device : before.devices()) find(before.schema.name)->load_all(*device);
  }
}

void LoadedPlugin::note_set(const manifest::GlobalSchema& global, backend::Device& device,
                            std::string_view bytes) {
  const std::lock_guard lock(sources_mutex_);
  set_by_host_[{global.name, &device}] = bytes;
}

void LoadedPlugin::take_globals_from(LoadedPlugin& old) {
  std::unique_lock lock(old.sources_mutex_);
  const auto values = old.set_by_host_;
  lock.unlock();
  for (const auto& [key, bytes] : values) {
    const auto called = [name = key.first](const GlobalEntry& entry) {
      return entry.schema.name == name;
    };
    const auto global = std::find_if(globals_.begin(), globals_.end(), called);
    const manifest::GlobalSchema& before =
        std::find_if(old.globals_.begin(), old.globals_.end(), called)->schema;
    if (global == globals_.end() || global->schema.type != before.type ||
        global->schema.count != before.count) {
      fail(Code::bad_plugin, "it drops or changes {}, which the host has set", before.full_name);
    }
    const std::unique_ptr<backend::Queue> queue = key.second->make_queue(0);
    queue->upload(memory_of(global->schema, *key.second).data(), bytes.data(), bytes.size());
    queue->synchronize();
    note_set(global->schema, *key.second, bytes);
  }
}

}  // namespace kerndock::registry
