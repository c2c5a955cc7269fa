// A kernel's handle, and what it tells of the schema.

#include "kerndock/kernel.hpp"

#include <utility>

#include "base/fail.hpp"
#include "bind/left_out.hpp"
#include "core/context.hpp"

namespace kerndock {
namespace {

std::shared_ptr<const registry::KernelEntry> hold(const std::shared_ptr<Context>& context,
                                                  const KernelSlot* slot) {
  if (!context) fail(Code::bad_argument, "this Kernel is empty; get one from Runtime::kernel");
  return context->registry.hold(*slot);
}

}  // namespace

Kernel::Kernel(std::shared_ptr<Context> context, KernelSlot& slot)
    : context_(std::move(context)), slot_(&slot) {}

std::string Kernel::name() const { return hold(context_, slot_)->schema.full_name; }

std::string Kernel::doc() const { return hold(context_, slot_)->schema.doc; }

std::string Kernel::signature() const { return hold(context_, slot_)->schema.parameter_list(); }

std::vector<ParameterInfo> Kernel::parameters() const {
  const std::shared_ptr<const registry::KernelEntry> kernel = hold(context_, slot_);
  const std::vector<schema::Signature>& signatures = kernel->schema.signatures;
  std::vector<ParameterInfo> all;
  for (const schema::Parameter& parameter : signatures.front().parameters) {
    ParameterInfo& info = all.emplace_back(ParameterInfo{.name = parameter.name,
                                                         .spelling = parameter.spelling,
                                                         .role = parameter.role,
                                                         .optional = parameter.optional,
                                                         .zeroed = parameter.zeroed,
                                                         .inferable = parameter.inferable});
    for (const schema::Signature& signature : signatures) {
      info.types.push_back(signature.parameters[parameter.index].type);
    }
    for (const schema::Dimension& dimension : parameter.dimensions) {
      info.extents.emplace_back(dimension.extent.source());
    }
  }
  return all;
}

std::vector<std::string> Kernel::extents() const {
  return hold(context_, slot_)->schema.signatures.front().bare_extents();
}

std::vector<std::string> Kernel::names_of(std::span<const Argument> arguments) const {
  const std::shared_ptr<const registry::KernelEntry> kernel = hold(context_, slot_);
  const std::vector<std::string_view> names = bind::name_arguments(kernel->schema, arguments);
  return {names.begin(), names.end()};
}

}  // namespace kerndock
