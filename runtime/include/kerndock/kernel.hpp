#pragma once

// A handle to a kernel, and what it tells of its schema.

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kerndock/argument.hpp"
#include "kerndock/export.hpp"
#include "kerndock/parameter_info.hpp"
#include "kerndock/plugin_info.hpp"

namespace kerndock {

struct Context;
struct KernelSlot;
namespace memory {
class Instance;
}

/// A kernel of one runtime, looked up once. It follows reloads. It may be shared between threads.
class KERNDOCK_API Kernel {
 public:
  /// Refers to no kernel. Using it is an error.
  Kernel() = default;

  /// Whether it refers to a kernel.
  explicit operator bool() const noexcept { return slot_ != nullptr && context_; }

  /// Whether they are handles to one kernel of one runtime, and to one instance of it.
  bool operator==(const Kernel& other) const noexcept {
    return slot_ == other.slot_ && instance_ == other.instance_;
  }

  /// The same kernel with state of its own, which starts afresh. Its copies share that, and it ends
  /// with the last of them and of the graphs that call it. A kernel that is looked up by name has
  /// the one instance that all calls by name share.
  [[nodiscard]] Kernel instance() const;
  /// Whether it or one of its steps has a `state` parameter. What a host function keeps, or calls,
  /// can't be known.
  [[nodiscard]] bool has_state() const;

  /// The kernel that its `backward` names, though that be private; or else an empty one.
  [[nodiscard]] Kernel backward() const;

  /// The full name: `plugin.kernel`.
  [[nodiscard]] std::string name() const;
  /// The manifest's `doc`.
  [[nodiscard]] std::string doc() const;
  /// The parameters as the manifest spells them: `(f32 a, in f32 x[n], ...)`.
  [[nodiscard]] std::string signature() const;
  /// All of them, in order.
  [[nodiscard]] std::vector<ParameterInfo> parameters() const;
  /// The extents and strides that a call may give by name, though they are not parameters.
  [[nodiscard]] std::vector<std::string> extents() const;
  /// The combinations of its `types`, in the order of `ParameterInfo::types`.
  [[nodiscard]] std::vector<OverloadInfo> overloads() const;
  /// All of the above, from one version of its plugin.
  [[nodiscard]] KernelInfo info() const;

  /// The index of the overload that a call with these arguments would run. Only their kinds, types
  /// and names are read, and where all are named, any may be left out. Throws if none fits, but a
  /// type that is named settles it, and a buffer that disagrees is left for the call to refuse.
  [[nodiscard]] std::size_t choose_overload(std::span<const Argument> arguments) const;
  /// The name that each of a call's arguments goes by, for a front end's own messages. Outputs may
  /// be left out, as in a `CallPlan`. Throws if the list has the wrong length or an unknown name.
  [[nodiscard]] std::vector<std::string> names_of(std::span<const Argument> arguments) const;

 private:
  friend class Graph;
  friend class Runtime;
  friend class Stream;
  friend struct Internals;

  /// With no `instance`, it has the slot's.
  Kernel(std::shared_ptr<Context> context, std::shared_ptr<KernelSlot> slot,
         std::shared_ptr<memory::Instance> instance = {});

  std::shared_ptr<Context> context_;  ///< It has a share in the other two as well.
  KernelSlot* slot_ = nullptr;
  memory::Instance* instance_ = nullptr;
};

}  // namespace kerndock
