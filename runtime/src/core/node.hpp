#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/allocation.hpp"
#include "core/dependencies.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock {

class StreamState;

/// One call of a graph, checked, with copies of its scalars and shares in its buffers. Making one
/// throws if the call is wrong or can't be recorded.
class Node {
 public:
  /// `arguments` are all named.
  static Node call(registry::KernelEntry& kernel, const Launch& launch,
                   std::span<const Argument> arguments, backend::Device& device);
  static Node copy(const Argument& source, const Argument& target, backend::Device& device);
  static Node fill(const Argument& target, const Argument& value, backend::Device& device);
  static Node set_global(registry::GlobalEntry& global, const Argument& values,
                         backend::Device& device);

  /// The same with some named arguments replaced or added.
  [[nodiscard]] Node with(std::span<const Argument> changes) const;

  /// A kernel's full name, `copy`, `fill`, or `set` and a global's.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const registry::KernelEntry* kernel() const { return kernel_; }
  /// They refer to this node.
  [[nodiscard]] std::vector<Argument> arguments() const;
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  [[nodiscard]] const std::vector<std::pair<Allocation*, Access>>& uses() const { return uses_; }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  /// Whether it is all the device's work. If not, it can only be `run`.
  [[nodiscard]] bool can_emit() const {
    return global_ == nullptr && (kernel_ == nullptr || !kernel_->schema.host);
  }
  void emit(backend::Sink& sink, void* scratch) const;
  /// Does what recording it put off.
  void run(StreamState& stream) const;

 private:
  enum class Kind { call, copy, fill, set_global };

  struct Kept {
    std::string name;
    Argument argument;
    Layout layout;
    std::vector<std::byte> bytes;
    std::shared_ptr<Allocation> allocation;
  };

  Node(Kind kind, backend::Device& device) : kind_(kind), device_(&device) {}
  void keep(std::string_view name, const Argument& argument);
  void check();
  void check_call(std::span<const Argument> arguments);
  void touch(std::string_view name, const Argument& buffer, std::size_t bytes, Access access);
  const registry::Callable& bind(std::span<const Argument> arguments, bind::Call& call) const;

  Kind kind_;
  backend::Device* device_;
  std::shared_ptr<registry::LoadedPlugin> plugin_;  ///< The version that it was recorded with.
  registry::KernelEntry* kernel_ = nullptr;
  registry::GlobalEntry* global_ = nullptr;
  Launch launch_;
  std::vector<Kept> kept_;

  Footprint footprint_;
  std::vector<std::pair<Allocation*, Access>> uses_;
  std::size_t scratch_bytes_ = 0;
};

/// Adds a call that has been bound as `call` to `nodes`.
void record_call(std::vector<Node>& nodes, registry::KernelEntry& kernel, const Launch& launch,
                 std::span<const Argument> arguments, bind::Call& call, backend::Device& device);

}  // namespace kerndock
