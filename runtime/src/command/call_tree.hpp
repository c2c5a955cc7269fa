#pragma once

// A call that is more than a launch, as a command: it has steps, state or a host function.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "command/kernel_call.hpp"
#include "memory/instance.hpp"
#include "registry/linkage.hpp"

namespace kerndock::command {

/// The call itself, and a tree for each of its steps. Like a `KernelCall` it can become any other
/// call of its form, and keeps nothing alive.
class CallTree {
 public:
  /// Runs the host function of a tree that has been emitted, for that instance.
  using RunHost = std::function<void(CallTree&, memory::Instance&)>;

  /// Checks only the form. `give` and then `check` must come before all else.
  CallTree(registry::Callee callee, backend::Device& device, std::span<const Argument> arguments,
           const bind::Settings& settings, int depth = 0);
  CallTree(registry::Callee callee, backend::Device& device, std::span<const Argument> arguments)
      : CallTree(callee, device, arguments, {.sms = device.info().sms}) {}
  CallTree(const CallTree& other);
  CallTree(CallTree&& other) noexcept;
  CallTree& operator=(const CallTree&) = delete;
  CallTree& operator=(CallTree&& other) noexcept;
  ~CallTree();

  [[nodiscard]] bool fits(std::span<const Argument> arguments) const {
    return call_.fits(arguments);
  }
  /// Whether it was made for that linkage. Until it is known to be, its own may have gone.
  [[nodiscard]] bool is_of(const registry::Linkage& linkage) const {
    return linkage_serial_ == linkage.serial;
  }
  /// Says whose state it uses.
  void give(memory::Instance& instance) { instance_ = &instance; }
  /// As a `KernelCall`'s, and then for each of its steps.
  bool check(const Launch& launch, std::span<const Argument> arguments);

  [[nodiscard]] std::string_view name() const { return call_.name(); }
  [[nodiscard]] const Effects& effects() const { return effects_; }
  [[nodiscard]] KernelCall& root() { return call_; }
  [[nodiscard]] const KernelCall& root() const { return call_; }
  [[nodiscard]] registry::Callee callee() const { return {&call_.kernel(), linkage_}; }
  [[nodiscard]] memory::Instance& instance() const { return *instance_; }
  /// As a `KernelCall`'s. State that is placed is not taken from the instance.
  void place(const schema::Parameter& buffer, const void* memory);

  /// Whether it or any of its steps has a `state` buffer.
  [[nodiscard]] bool has_state() const { return has_state_; }
  /// Numbers that are the same for two calls only if each leaves the other's state as it is.
  [[nodiscard]] std::vector<std::int64_t> state_shapes() const;
  /// Gets those buffers from the instance, of which the caller has a turn. If that fails, the
  /// instance is as it was.
  void take_state(memory::Timeline& timeline);
  /// A number that is new whenever that has found one at another address.
  [[nodiscard]] std::uint64_t placement() const { return placement_; }

  /// As a `KernelCall`'s, once it has its state. It needs `run_host` unless it `is_device_work`.
  void emit(backend::Sink& sink, std::byte* scratch, memory::TextureSource& textures,
            const RunHost& run_host = {}) {
    emit(*instance_, {sink, textures, run_host}, scratch);
  }
  /// Visits its own call, and then each of its steps', in the order that `emit` does.
  void for_each_call(const std::function<void(const KernelCall&)>& visit) const;

 private:
  struct Branch;
  struct Means {
    backend::Sink& sink;
    memory::TextureSource& textures;
    const RunHost& run_host;
  };

  void add_branches();
  bool check_branch(Branch& branch, bool is_resized);
  void work_out_effects();
  void take_touches();
  void remake(Branch& branch);
  void take_alignments(const Branch& branch);
  [[noreturn]] void refuse_for(const Branch& branch, const Error& error) const;
  void take_state(memory::Instance& instance, memory::Timeline& timeline,
                  memory::Instance::Undo& undo, std::uint64_t& placement);
  void emit(memory::Instance& instance, const Means& means, std::byte* scratch);

  KernelCall call_;
  const registry::Linkage* linkage_;
  std::uint64_t linkage_serial_;
  memory::Instance* instance_ = nullptr;  ///< Only the whole tree has one.
  int depth_;
  std::vector<Branch> branches_;
  std::vector<const schema::Parameter*> state_;
  std::vector<Layout> layouts_;
  Effects effects_;
  bool has_state_ = false;
  bool is_measured_ = false;  ///< Whether every branch is for the call's sizes.
  std::uint64_t placement_ = 0;
};

}  // namespace kerndock::command
