#pragma once

// One checked piece of work, of any kind, for whoever keeps it for later.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include "command/call_tree.hpp"
#include "command/transfer.hpp"

namespace kerndock::command {

/// A stream runs each kind as it is, in its own storage. This is a copy of one.
class Command {
 public:
  /// `launch` is what a call was checked with.
  template <class Kind>
  explicit Command(const Kind& checked, const Launch& launch = {})
      : work_(checked), launch_(launch) {}

  /// A kernel's full name, `copy`, `fill`, or `set` and a global's.
  [[nodiscard]] std::string_view name() const {
    return std::visit([](const auto& work) { return work.name(); }, work_);
  }
  [[nodiscard]] const Effects& effects() const {
    return std::visit([](const auto& work) -> const Effects& { return work.effects(); }, work_);
  }
  /// Null unless it is a call.
  [[nodiscard]] registry::KernelEntry* kernel() const;
  /// Null unless it is a call whose scalars go nowhere else.
  [[nodiscard]] bind::Binding* binding() {
    if (auto* call = std::get_if<KernelCall>(&work_)) return &call->binding();
    return tree() != nullptr && !kernel()->schema.has_steps() ? &tree()->root().binding() : nullptr;
  }
  /// Null unless it is a call that is more than a launch.
  [[nodiscard]] CallTree* tree() { return std::get_if<CallTree>(&work_); }
  [[nodiscard]] const CallTree* tree() const { return std::get_if<CallTree>(&work_); }
  /// The one whose code or global it uses, or null.
  [[nodiscard]] registry::LoadedPlugin* plugin() const;

  /// Where the argument for a parameter is, among those that it was checked with. A call may have
  /// none, or take other names. The other kinds refuse a name that they don't know.
  [[nodiscard]] std::optional<std::size_t> place_of(std::string_view name) const;
  /// The reverse, for a buffer.
  [[nodiscard]] std::string_view name_at(std::size_t place) const;

  /// Checks the same work with other arguments, by the same rules, and becomes it. After a refusal
  /// it means nothing until others are checked. Returns false if its sizes are as they were.
  bool check(std::span<const Argument> arguments);

  /// Visits each call that it comes to, steps too, in order.
  void for_each_call(const std::function<void(const KernelCall&)>& visit) const;
  void add_uses(std::vector<memory::Use>& uses) const;

  /// Only for what `is_device_work`. `scratch` has as many bytes as the effects say.
  void emit(backend::Sink& sink, std::byte* scratch, memory::TextureSource& textures);

  template <class Visit>
  void visit(const Visit& visitor) {
    std::visit(visitor, work_);
  }

 private:
  [[nodiscard]] std::span<const std::string_view> fixed_names() const;
  [[nodiscard]] const KernelCall* call() const;

  std::variant<KernelCall, CallTree, Copy, Fill, GlobalWrite> work_;
  Launch launch_;
};

}  // namespace kerndock::command
