#include "command/kernel_call.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "bind/limits.hpp"
#include "bind/overlap.hpp"
#include "bind/variant.hpp"
#include "registry/kernel_tuning.hpp"
#include "schema/layout.hpp"

namespace kerndock::command {
namespace {

/// They may hold pointers.
bool takes_raw_bytes(const schema::Signature& signature) {
  return std::any_of(signature.parameters.begin(), signature.parameters.end(), [](const auto& p) {
    return !p.is_buffer() && p.type.element == Element::bytes;
  });
}

/// Whether a call may have buffers overlap in a way that no search tries.
bool admits_untried_overlap(const schema::KernelSchema& kernel,
                            const schema::Signature& signature) {
  const auto is_tried = [&](const auto& pair) {
    const auto& [written, other] = pair;
    return bind::are_twins(signature.parameters[written], signature.parameters[other]);
  };
  return kernel.may_overlap ||
         (kernel.in_place && !std::ranges::all_of(signature.exclusive, is_tried));
}

}  // namespace

KernelCall::KernelCall(registry::KernelEntry& kernel, backend::Device& device,
                       std::span<const Argument> arguments, const bind::Settings& settings)
    : binding_(kernel.schema, arguments, settings),
      has_descriptors_(!call().signature->descriptors.empty()),
      device_info_(&device.info()),
      kernel_(&kernel),
      device_(&device) {
  effects_.is_device_work = !kernel.schema.host;
  effects_.is_declared_barrier = kernel.schema.barrier;
  for (const std::uint16_t index : call().signature->buffers) {
    const schema::Parameter& buffer = call().signature->parameters[index];
    if (buffer.zeroed || buffer.role == Role::scratch) prepared_.push_back(index);
    if (call().bound[index].kind == Argument::Kind::device) {
      const auto access = buffer.is_written() ? memory::Access::write : memory::Access::read;
      effects_.touches.push_back({nullptr, {}, access, buffer.name});
    } else if (call().bound[index].kind == Argument::Kind::host && effects_.host_buffer.empty()) {
      effects_.host_buffer = buffer.name;
    }
  }
}

std::uint32_t KernelCall::alignment_of(const schema::Parameter& buffer) const {
  const auto needed = steps_alignments_.find(buffer.index);
  return needed != steps_alignments_.end() ? needed->second : callable_->alignment_of(buffer);
}

void KernelCall::need_alignment(const schema::Parameter& buffer, std::uint32_t alignment) {
  if (alignment > alignment_of(buffer)) steps_alignments_[buffer.index] = alignment;
}

bool KernelCall::suits_tuned_code(std::span<const Argument> arguments) const {
  using Buffer = bind::Binding::Buffer;
  const std::span<const Buffer> buffers = binding_.buffers();
  const std::vector<schema::Parameter>& parameters = call().signature->parameters;
  const auto range_of = [&](const Buffer& buffer) {
    return memory::ByteRange::of(arguments[buffer.place].data,
                                 call().bound[buffer.parameter].bytes);
  };
  return std::ranges::none_of(buffers, [&](const Buffer& buffer) {
    const auto overlaps_untried = [&](const Buffer& other) {
      return &other != &buffer && range_of(other).overlaps(range_of(buffer)) &&
             (kernel_->schema.may_overlap ||
              !bind::are_twins(parameters[buffer.parameter], parameters[other.parameter]));
    };
    const auto address = reinterpret_cast<std::uintptr_t>(arguments[buffer.place].data);
    return address % callable_->alignment_of(parameters[buffer.parameter]) != 0 ||
           (buffer.written && std::ranges::any_of(buffers, overlaps_untried));
  });
}

bool KernelCall::check_addresses(std::span<const Argument> arguments) {
  const bool falls_back = is_tuned_ && !suits_tuned_code(arguments);
  if (falls_back) {
    has_geometry_ = false;  // So that the next call chooses again.
    bind_by_default(arguments);
    check_against_code(*kernel_);
  }
  const bind::Call& bound = call();
  for (const bind::Binding::Buffer& buffer : binding_.buffers()) {
    const schema::Parameter& parameter = bound.signature->parameters[buffer.parameter];
    bind::check_alignment(parameter, arguments[buffer.place], alignment_of(parameter), bound);
  }
  return falls_back;
}

[[gnu::noinline]] void KernelCall::settle_sizes(const Launch& launch,
                                                std::span<const Argument> arguments) {
  // A caller's own geometry may count on the defaults.
  if (kernel_->tuning && !bind::says_anything(launch) && take_tuned(arguments)) return;
  check_against_code(*kernel_);
}

/// Returns false, with the call bound as it was, if no tuned configuration fits it.
bool KernelCall::take_tuned(std::span<const Argument> arguments) {
  // Tuning must admit no call that the default wouldn't.
  bind::check_limits(
      call(), kernel_->callable(*device_, *call().signature, *call().variant).function->limits);
  const auto [configured, signature] = kernel_->tuning->choose(call(), *device_);
  if (configured == nullptr) return false;
  try {
    if (!binding_.refit(*signature)) return false;
    check_against_code(*configured);
    return true;
  } catch (const Error& error) {
    if (error.code() != Code::bad_argument && error.code() != Code::bad_launch) throw;
  }
  bind_by_default(arguments);
  return false;
}

void KernelCall::bind_by_default(std::span<const Argument> arguments) {
  binding_.forget_sizes();
  binding_.bind({}, arguments);
}

void KernelCall::check_against_code(registry::KernelEntry& code) {
  const bind::Call& bound = call();
  if (bound.variant != variant_) {
    callable_ = &code.callable(*device_, *bound.signature, *bound.variant);
    variant_ = bound.variant;
    packing_.forget();
    function_ = kernel_->schema.host ? nullptr : callable_->function.get();
    effects_.isolated = callable_->isolated;
    is_tuned_ = &code != kernel_;
    minds_addresses_ = !callable_->alignments.empty() ||
                       (is_tuned_ && admits_untried_overlap(kernel_->schema, *bound.signature));
    effects_.is_barrier = kernel_->schema.host || kernel_->schema.barrier ||
                          callable_->has_writable_globals || takes_raw_bytes(*bound.signature);
  }
  if (function_ != nullptr) {
    geometry_ = bind::check_limits(bound, function_->limits);
    if (geometry_.shared != 0 || geometry_.cooperative) function_->prepare_for(geometry_);
  }
  if (has_descriptors_) descriptors_.measure(binding_.call(), *callable_);
  work_out_effects();
}

void KernelCall::work_out_effects() {
  effects_.scratch_bytes = 0;
  emits_one_launch_ = geometry_.blocks() != 0;
  for (const std::uint16_t index : prepared_) {
    const bind::Bound& buffer = call().bound[index];
    if (buffer.kind == Argument::Kind::absent) {
      // Scratch of no bytes is null, and not wherever it was for the last call.
      binding_.call().bound[index].data = nullptr;
      if (buffer.bytes != 0) effects_.scratch_bytes = padded(effects_.scratch_bytes) + buffer.bytes;
    }
    emits_one_launch_ = emits_one_launch_ && buffer.bytes == 0;
  }
  own_scratch_bytes_ = effects_.scratch_bytes;
  is_one_launch_ = emits_one_launch_ && effects_.host_buffer.empty() &&
                   descriptors_.is_made_by_planning() && !device_info_->can.isolates;
  emits_one_launch_ = emits_one_launch_ && !has_descriptors_;
}

void KernelCall::plan_descriptors() {
  effects_.scratch_bytes = own_scratch_bytes_ + descriptors_.plan(binding_.call(), *device_);
}

void KernelCall::place(const schema::Parameter& buffer, const void* memory) {
  bind::Call& bound = binding_.call();
  bound.bound[buffer.index].kind = Argument::Kind::device;
  bound.bound[buffer.index].data = memory;
  const auto is_host = [](const bind::Bound& some) { return some.kind == Argument::Kind::host; };
  if (std::none_of(bound.bound.begin(), bound.bound.end(), is_host)) effects_.host_buffer = {};
  work_out_effects();
  plan_descriptors();
}

[[gnu::noinline]] void KernelCall::emit_zeroing(const schema::Parameter& buffer,
                                                backend::Sink& sink) const {
  const bind::Bound& bound = call().bound[buffer.index];
  if (!buffer.is_strided()) {
    return sink.fill(
        {.target = writable(bound.data), .width = static_cast<std::size_t>(bound.bytes)});
  }
  const std::size_t size = buffer.type.size;
  const auto clear_rows = [&](const schema::Rows& rows) {
    sink.fill({writable(bound.data) + rows.offset * size, 0, 1, rows.width * size,
               rows.pitch * size, static_cast<std::size_t>(rows.count)});
  };
  schema::for_each_rows(call().layout_of(buffer), std::cref(clear_rows));
}

void KernelCall::emit(backend::Sink& sink, std::byte* scratch, memory::TextureSource& textures) {
  std::size_t offset = 0;
  for (const std::uint16_t index : prepared_) {
    bind::Bound& bound = binding_.call().bound[index];
    if (bound.bytes == 0) continue;
    if (bound.kind == Argument::Kind::absent) {
      bound.data = scratch + offset;
      offset += padded(bound.bytes);
    }
    const schema::Parameter& buffer = call().signature->parameters[index];
    if (buffer.zeroed) emit_zeroing(buffer, sink);
  }
  if (has_descriptors_) {
    descriptors_.make(binding_.call(), *device_, scratch + own_scratch_bytes_, textures, sink);
  }
  if (launches()) launch(sink);
}

}  // namespace kerndock::command
