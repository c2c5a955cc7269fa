#pragma once

// The values that a host has given a plugin's globals, which all its live versions have alike.

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/device.hpp"
#include "backend/global.hpp"
#include "base/fork.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::registry {

/// A global whose file is loaded in several configurations. It is read from the first copy, since
/// no kernel of such a file writes a variable that others can see.
class CopiedGlobal final : public backend::Global {
 public:
  explicit CopiedGlobal(std::vector<std::unique_ptr<backend::Global>> copies)
      : copies_(std::move(copies)) {}

  [[nodiscard]] std::size_t size() const override { return copies_.front()->size(); }
  void write(backend::Queue& queue, std::string_view bytes) override {
    for (const auto& copy : copies_) copy->write(queue, bytes);
  }
  void read(backend::Queue& queue, void* target) override { copies_.front()->read(queue, target); }

 private:
  std::vector<std::unique_ptr<backend::Global>> copies_;
};

/// One version of a plugin, as far as its globals go.
class GlobalsHolder : public Interface {
 public:
  /// The global with that name, type and count, or null if this version has none such.
  virtual std::unique_ptr<backend::Global> global_like(const manifest::GlobalSchema& like,
                                                       backend::Device& device) = 0;
  /// Whether it has such a global, and `global_like` would load nothing.
  virtual bool has_loaded(const manifest::GlobalSchema& like, backend::Device& device) = 0;
};

/// A plugin's versions share one: graphs keep old versions running. Any thread may use it.
class HostGlobals {
 public:
  /// Gives `version` what has been set so far, and all that is set later. Throws if it lacks any.
  void add_version(const std::shared_ptr<GlobalsHolder>& version);

  /// Queues the write to `own`, whose global it is, and to each other version that has the like.
  void set(GlobalsHolder& own, const manifest::GlobalSchema& global, backend::Device& device,
           backend::Queue& queue, std::string_view bytes);

  /// Gives another copy of some globals on `device` what has been set so far. `enlist` returns
  /// whether the copy is new, after which it must be among those that `global_like` writes. `find`
  /// gives null for a global that the copy lacks.
  void add_copy(backend::Device& device, const std::function<bool()>& enlist,
                const std::function<std::unique_ptr<backend::Global>(const std::string&)>& find);

  /// By a global's bare name: whether a write of it has been asked for, on any device.
  void note_given(const std::string& name);
  [[nodiscard]] bool was_given(const std::string& name);

 private:
  struct Value {
    manifest::GlobalSchema global;
    std::string bytes;
  };

  ForkSafeMutex mutex_;
  std::vector<std::weak_ptr<GlobalsHolder>> versions_;
  std::map<std::pair<std::string, backend::Device*>, Value> values_;
  ForkSafeMutex given_mutex_;  ///< A call takes it, while the other may be held through a load.
  std::set<std::string> given_;
};

}  // namespace kerndock::registry
