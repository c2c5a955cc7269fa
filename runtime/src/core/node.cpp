#include "core/node.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/stream_state.hpp"
#include "core/transfer.hpp"

namespace kerndock {
namespace {

std::size_t padded(std::size_t bytes) { return bytes + -bytes % backend::allocation_alignment; }

}  // namespace

void record_call(std::vector<Node>& nodes, registry::KernelEntry& kernel, const Launch& launch,
                 std::span<const Argument> arguments, bind::Call& call, backend::Device& device) {
  const schema::Signature& signature = *call.signature;
  std::vector<Argument> named;
  bind::arrange_arguments(arguments, call);
  for (const schema::Parameter& parameter : signature.parameters) {
    if (!parameter.is_passed()) continue;
    const Argument& argument = call.arranged[parameter.position[1]];
    if (argument.kind != Argument::Kind::absent) named.emplace_back(argument).name = parameter.name;
  }
  for (const Argument& extent : arguments) {
    if (!extent.name.empty() && signature.find(extent.name) == nullptr) named.push_back(extent);
  }
  nodes.push_back(Node::call(kernel, launch, named, device));
}

Node Node::call(registry::KernelEntry& kernel, const Launch& launch,
                std::span<const Argument> arguments, backend::Device& device) {
  Node node(Kind::call, device);
  node.kernel_ = &kernel;
  node.plugin_ = kernel.plugin.shared_from_this();
  node.launch_ = launch;
  return node.with(arguments);
}

Node Node::copy(const Argument& source, const Argument& target, backend::Device& device) {
  Node node(Kind::copy, device);
  node.keep("source", source);
  node.keep("target", target);
  return node.with({});
}

Node Node::fill(const Argument& target, const Argument& value, backend::Device& device) {
  Node node(Kind::fill, device);
  node.keep("target", target);
  node.keep("value", value);
  return node.with({});
}

Node Node::set_global(registry::GlobalEntry& global, const Argument& values,
                      backend::Device& device) {
  Node node(Kind::set_global, device);
  node.global_ = &global;
  node.plugin_ = global.plugin.shared_from_this();
  node.keep("value", values);
  return node.with({});
}

Node Node::with(std::span<const Argument> changes) const {
  Node changed = *this;
  for (const Argument& change : changes) {
    const schema::Parameter* parameter =
        kernel_ != nullptr ? kernel_->schema.signatures.front().find(change.name) : nullptr;
    if (parameter != nullptr && parameter->is_buffer() && change.kind == Argument::Kind::host) {
      fail(Code::not_recordable,
           "{}: {} is in the host's memory, so the call can't be recorded; upload it first", name(),
           change.name);
    }
    changed.keep(change.name, change);
    if (kernel_ == nullptr && changed.kept_.size() != kept_.size()) {
      fail(Code::bad_argument, "{}: it has no argument called '{}'", name(), change.name);
    }
  }
  changed.check();
  return changed;
}

void Node::keep(std::string_view name, const Argument& argument) {
  Kept kept{std::string(name), argument, {}, {}, {}};
  if (argument.layout != nullptr) kept.layout = *argument.layout;
  if (argument.allocation != nullptr) kept.allocation = argument.allocation->shared_from_this();
  if (argument.kind == Argument::Kind::scalar || argument.kind == Argument::Kind::host) {
    const auto* start = static_cast<const std::byte*>(argument.data);
    kept.bytes.assign(start, start + argument.count * argument.type.size);
  }
  const auto place =
      std::find_if(kept_.begin(), kept_.end(), [&](const Kept& old) { return old.name == name; });
  (place != kept_.end() ? *place : kept_.emplace_back()) = std::move(kept);
}

std::vector<Argument> Node::arguments() const {
  std::vector<Argument> arguments;
  for (const Kept& kept : kept_) {
    Argument& argument = arguments.emplace_back(kept.argument);
    argument.name = kept.name;
    if (argument.layout != nullptr) argument.layout = &kept.layout;
    if (!kept.bytes.empty()) argument.data = kept.bytes.data();
  }
  return arguments;
}

std::string Node::name() const {
  if (kernel_ != nullptr) return kernel_->schema.full_name;
  if (global_ != nullptr) return "set " + global_->schema.full_name;
  return kind_ == Kind::copy ? "copy" : "fill";
}

void Node::check() {
  footprint_ = {};
  uses_.clear();
  scratch_bytes_ = 0;
  const std::vector<Argument> list = arguments();
  switch (kind_) {
    case Kind::call: return check_call(list);
    case Kind::fill:
      return touch("the buffer", list[0], check_fill(list[0], list[1]), Access::write);
    case Kind::copy: {
      const std::size_t bytes = check_copy(list[0], list[1]);
      touch("the source", list[0], bytes, Access::read);
      return touch("the target", list[1], bytes, Access::write);
    }
    case Kind::set_global:
      check_host_side(list[0], global_->schema.type, global_->schema.count, Access::read,
                      global_->schema.full_name);
      global_->plugin.memory_of(global_->schema, *device_);
      footprint_.is_barrier = true;
  }
}

const registry::Callable& Node::bind(std::span<const Argument> arguments, bind::Call& call) const {
  bind::bind_call(kernel_->schema, launch_, arguments, {.sms = device_->info().sms}, call);
  return load_and_check(*kernel_, *device_, call);
}

void Node::check_call(std::span<const Argument> arguments) {
  const auto call = std::make_unique_for_overwrite<bind::Call>();
  const registry::Callable& callable = bind(arguments, *call);
  footprint_.is_barrier =
      kernel_->schema.host || kernel_->schema.barrier || callable.has_writable_globals;
  for (const schema::Parameter& parameter : call->signature->parameters) {
    const bind::Bound& bound = call->bound[parameter.index];
    if (!parameter.is_buffer()) {
      // A struct may hold pointers.
      if (parameter.type.element == Element::bytes) footprint_.is_barrier = true;
    } else if (parameter.role == Role::scratch) {
      scratch_bytes_ += padded(bound.bytes);
    } else {
      touch(parameter.name, *bound.argument, bound.bytes,
            parameter.is_written() ? Access::write : Access::read);
    }
  }
}

void Node::touch(std::string_view name, const Argument& buffer, std::size_t bytes, Access access) {
  if (buffer.allocation != nullptr) {
    check_is_on(*device_, *buffer.allocation, this->name(), name);
    uses_.emplace_back(buffer.allocation, access);
  } else {
    check_is_on(*device_, buffer, this->name(), name);
  }
  const auto start = reinterpret_cast<std::uintptr_t>(buffer.data);
  if (bytes != 0) footprint_.ranges.push_back({start, start + bytes, access == Access::write});
}

void Node::emit(backend::Sink& sink, void* scratch) const {
  const std::vector<Argument> list = arguments();
  if (kind_ == Kind::fill) return emit_fill(list[0], list[1], sink);
  if (kind_ == Kind::copy) {
    if (const std::size_t bytes = check_copy(list[0], list[1])) {
      sink.copy(writable(list[1].data), list[0].data, bytes);
    }
    return;
  }
  const auto call = std::make_unique_for_overwrite<bind::Call>();
  const registry::Callable& callable = bind(list, *call);
  for (const schema::Parameter& parameter : call->signature->parameters) {
    if (parameter.role != Role::scratch) continue;
    bind::Bound& bound = call->bound[parameter.index];
    bound.data = std::exchange(scratch, writable(scratch) + padded(bound.bytes));
  }
  emit_zeroing(*call, sink);
  if (!call->has_no_blocks()) sink.launch(*callable.function, *call);
}

void Node::run(StreamState& stream) const {
  const std::vector<Argument> list = arguments();
  switch (kind_) {
    case Kind::call:
      if (stream.queue().is_captured()) stream.context().registry.keep(*plugin_);
      return stream.dispatch(*kernel_, launch_, list);
    case Kind::copy: return stream.copy(list[0], list[1]);
    case Kind::fill: return stream.fill(list[0], list[1]);
    case Kind::set_global: return stream.set_global(*global_, list[0]);
  }
}

}  // namespace kerndock
