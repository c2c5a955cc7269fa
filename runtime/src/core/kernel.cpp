// A kernel's handle, and what it tells of the schema.

#include "kerndock/kernel.hpp"

#include <utility>

#include "base/fail.hpp"
#include "bind/left_out.hpp"
#include "core/context.hpp"
#include "manifest/describe.hpp"

namespace kerndock {
namespace {

std::shared_ptr<const registry::KernelEntry> hold(const std::shared_ptr<Context>& context,
                                                  const KernelSlot* slot) {
  if (!context) fail(Code::bad_argument, "this Kernel is empty; get one from Runtime::kernel");
  return context->registry.hold(*slot);
}

}  // namespace

Kernel::Kernel(std::shared_ptr<Context> context, std::shared_ptr<KernelSlot> slot,
               std::shared_ptr<memory::Instance> instance)
    : slot_(slot.get()), instance_(instance ? instance.get() : slot->instance.get()) {
  // However a handle ends or is assigned to, its state and its code must go before its runtime.
  struct Shares {
    std::shared_ptr<Context> context;
    std::shared_ptr<KernelSlot> slot;
    std::shared_ptr<memory::Instance> instance;
  };
  const auto all =
      std::make_shared<Shares>(Shares{std::move(context), std::move(slot), std::move(instance)});
  context_ = {all, all->context.get()};
}

Kernel Kernel::instance() const {
  std::ignore = hold(context_, slot_);
  // `context_` would keep this one's state too.
  return {context_->shared_from_this(), slot_->shared_from_this(),
          std::make_shared<memory::Instance>()};
}

bool Kernel::has_state() const {
  std::ignore = hold(context_, slot_);
  return context_->registry.has_state(*slot_);
}

Kernel Kernel::backward() const {
  std::ignore = hold(context_, slot_);
  std::shared_ptr<KernelSlot> slot = context_->registry.backward_of(*slot_);
  return slot ? Kernel(context_->shared_from_this(), std::move(slot)) : Kernel();
}

std::string Kernel::name() const { return hold(context_, slot_)->schema.full_name; }

std::string Kernel::doc() const { return hold(context_, slot_)->schema.doc; }

std::string Kernel::signature() const { return hold(context_, slot_)->schema.parameter_list(); }

std::vector<ParameterInfo> Kernel::parameters() const { return info().parameters; }

std::vector<std::string> Kernel::extents() const {
  return hold(context_, slot_)->schema.signatures.front().bare_extents();
}

std::vector<OverloadInfo> Kernel::overloads() const { return info().overloads; }

KernelInfo Kernel::info() const { return manifest::describe(hold(context_, slot_)->schema); }

std::size_t Kernel::choose_overload(std::span<const Argument> arguments) const {
  return bind::overload_so_far(hold(context_, slot_)->schema, arguments);
}

std::vector<std::string> Kernel::names_of(std::span<const Argument> arguments) const {
  const std::shared_ptr<const registry::KernelEntry> kernel = hold(context_, slot_);
  const std::vector<std::string_view> names = bind::name_arguments(kernel->schema, arguments);
  return {names.begin(), names.end()};
}

}  // namespace kerndock
