#pragma once

// One kernel's own part of a call, as a command. For most kernels that is all of it.

#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "backend/device.hpp"
#include "bind/binding.hpp"
#include "command/descriptors.hpp"
#include "command/effects.hpp"
#include "command/packing.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::command {

/// Whether an `out` has exact extents, and the call the schema's own geometry.
inline bool is_written_in_full(const schema::Parameter& buffer, const bind::Call& call) {
  return !buffer.dimensions.empty() && !call.is_overridden &&
         !(call.kernel->is_launched() && call.has_no_blocks());
}

/// It can become any other call of the same form, for little more than the cost of what differs.
/// It refers to no argument, and doesn't keep its kernel or its buffers alive.
class KernelCall {
 public:
  /// Checks only the form. `check` must come before all else.
  KernelCall(registry::KernelEntry& kernel, backend::Device& device,
             std::span<const Argument> arguments, const bind::Settings& settings);
  KernelCall(registry::KernelEntry& kernel, backend::Device& device,
             std::span<const Argument> arguments)
      : KernelCall(kernel, device, arguments, {.sms = device.info().sms}) {}

  [[nodiscard]] bool fits(std::span<const Argument> arguments) const {
    return binding_.fits(arguments);
  }
  /// Checks a call that `fits` against the schema, the code and the device, and becomes it. It
  /// loads the code if need be. After a refusal it means nothing until another call is checked.
  /// Returns whether its sizes were worked out anew.
  [[gnu::always_inline]] bool check(const Launch& launch, std::span<const Argument> arguments) {
    if (!std::exchange(has_geometry_, false)) [[unlikely]] {
      binding_.forget_sizes();
    }
    bool is_resized = binding_.bind(launch, arguments);
    if (is_resized) settle_sizes(launch, arguments);
    has_geometry_ = true;
    if (minds_addresses_) [[unlikely]] {
      is_resized |= check_addresses(arguments);
    }
    take_touches(arguments);
    if (has_descriptors_) plan_descriptors();
    return is_resized;
  }

  [[nodiscard]] std::string_view name() const { return kernel_->schema.full_name; }
  [[nodiscard]] const Effects& effects() const { return effects_; }
  [[nodiscard]] registry::KernelEntry& kernel() const { return *kernel_; }
  [[nodiscard]] backend::Device& device() const { return *device_; }
  [[nodiscard]] const registry::Callable& callable() const { return *callable_; }
  [[nodiscard]] const bind::Arrangement& arrangement() const { return binding_.arrangement(); }
  [[nodiscard]] bind::Binding& binding() { return binding_; }
  [[nodiscard]] const bind::Binding& binding() const { return binding_; }
  [[nodiscard]] const bind::Call& call() const { return binding_.call(); }

  /// What a buffer must be aligned to, wherever the runtime puts it.
  [[nodiscard]] std::uint32_t alignment_of(const schema::Parameter& buffer) const;
  /// Says what one of its steps needs of that.
  void need_alignment(const schema::Parameter& buffer, std::uint32_t alignment);

  /// Has the kernel find a host buffer, or its state, at `copy`, until the next `check`.
  void redirect(std::uint16_t buffer, const void* copy) {
    binding_.call().bound[buffer].data = copy;
  }
  /// Gives any buffer, even scratch, memory of the device's that is the caller's to order.
  void place(const schema::Parameter& buffer, const void* memory);

  /// Whether it has code of its own to launch, and blocks to run it.
  [[nodiscard]] bool launches() const { return function_ != nullptr && geometry_.blocks() != 0; }
  /// Whether `launch` is all that it needs.
  [[nodiscard]] bool is_one_launch() const { return is_one_launch_; }
  /// The same, once its buffers are all in the device's memory.
  [[nodiscard]] bool emits_one_launch() const { return emits_one_launch_; }
  void launch(backend::Sink& sink) { sink.launch(as_launch_of(*function_)); }
  [[nodiscard]] backend::KernelLaunch as_launch_of(const backend::Function& function) {
    return {function, geometry_, slots(), descriptors_.texture_handles(), &descriptors_.unmade()};
  }
  /// Clears what is `zeroed`, makes any textures, and launches. With no code to launch it only
  /// clears. `scratch` has as many bytes as the effects say.
  void emit(backend::Sink& sink, std::byte* scratch, memory::TextureSource& textures);
  [[nodiscard]] const void* const* slots() { return packing_.pack(call(), callable_->formals); }

 private:
  void take_touches(std::span<const Argument> arguments) {
    memory::Touch* touch = effects_.touches.data();
    const bind::Bound* const bound = call().bound.data();
    for (const bind::Binding::Buffer& buffer : binding_.buffers()) {
      const Argument& argument = arguments[buffer.place];
      if (argument.kind != Argument::Kind::device) continue;
      if (!is_on(*device_info_, argument)) {
        refuse_device(*device_info_, argument, name(), touch->name);
      }
      touch->allocation = argument.allocation;
      touch->range = memory::ByteRange::of(argument.data, bound[buffer.parameter].bytes);
      ++touch;
    }
    if (effects_.is_barrier) [[unlikely]] {
      for (memory::Touch& each : effects_.touches) each.range = memory::ByteRange::everything();
    }
  }
  /// Returns whether they made it fall back to the default.
  bool check_addresses(std::span<const Argument> arguments);
  [[nodiscard]] bool suits_tuned_code(std::span<const Argument> arguments) const;
  void settle_sizes(const Launch& launch, std::span<const Argument> arguments);
  bool take_tuned(std::span<const Argument> arguments);
  void bind_by_default(std::span<const Argument> arguments);
  /// `code` is the kernel, or the configuration of it that the call has been fitted to.
  void check_against_code(registry::KernelEntry& code);
  void work_out_effects();
  void plan_descriptors();
  void emit_zeroing(const schema::Parameter& buffer, backend::Sink& sink) const;

  bind::Binding binding_;
  bool has_geometry_ = false;  ///< Whether what follows is for the binding's sizes.
  bool is_one_launch_ = false;
  bool emits_one_launch_ = false;
  /// For structs whose alignment only the code knows, or buffers that may overlap in a tuned call.
  bool minds_addresses_ = false;
  bool is_tuned_ = false;
  bool has_descriptors_;
  const backend::Function* function_ = nullptr;  ///< The callable's.
  const backend::DeviceInfo* device_info_;
  schema::Geometry geometry_;
  Effects effects_;
  Packing packing_;
  Descriptors descriptors_;
  std::size_t own_scratch_bytes_ = 0;  ///< The schema's. That of the textures comes after.
  registry::KernelEntry* kernel_;
  backend::Device* device_;
  const registry::Callable* callable_ = nullptr;
  const schema::Variant* variant_ = nullptr;  ///< The one that `callable_` is for.
  std::vector<std::uint16_t> prepared_;       ///< The buffers that are scratch or `zeroed`.
  std::map<std::uint16_t, std::uint32_t> steps_alignments_;  ///< By parameter.
};

}  // namespace kerndock::command
