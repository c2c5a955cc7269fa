#pragma once

// What a worker has loaded or mapped for its host, under the host's numbers.

#include <memory>
#include <unordered_map>
#include <vector>

#include "backend/device.hpp"
#include "backend/global.hpp"
#include "backend/worker/protocol.hpp"

namespace kerndock::worker {

using namespace backend::worker;

/// Each thing keeps alive what it is a part of.
class Holdings {
 public:
  struct Module {
    std::unique_ptr<backend::Module> on_device;  ///< Null for host functions.
    image::Image image;
  };
  struct Function {
    std::shared_ptr<const Module> module;
    std::unique_ptr<backend::Function> kernel{};
    kerndock_host_function* host_function = nullptr;
  };
  struct Global {
    std::shared_ptr<const Module> module;
    std::unique_ptr<backend::Global> memory;
  };

  explicit Holdings(backend::Device& device) : device_(device) {}

  void open(const request::OpenLibrary& library);
  news::Loaded load(const request::LoadModule& module);
  news::Found find(const request::FindFunction& function);
  /// Returns its size.
  std::size_t find(const request::FindGlobal& global);

  /// For a mapping, or a host function's state.
  void keep(Id id, std::shared_ptr<void> thing) { things_[id] = std::move(thing); }
  void drop(Id id) { things_.erase(id); }

  /// The host knows what it has given each number to. Null if there is nothing.
  template <class Thing>
  [[nodiscard]] std::shared_ptr<Thing> get(Id id) const {
    const auto found = things_.find(id);
    return found != things_.end() ? std::static_pointer_cast<Thing>(found->second) : nullptr;
  }

 private:
  backend::Device& device_;
  std::unordered_map<Id, std::shared_ptr<void>> things_;
};

}  // namespace kerndock::worker
