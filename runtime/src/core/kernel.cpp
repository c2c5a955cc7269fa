#include "kerndock/kernel.hpp"

#include <utility>

#include "base/fail.hpp"
#include "core/context.hpp"
#include "schema/left_out.hpp"

namespace kerndock {

Kernel::Kernel(std::shared_ptr<Context> context, KernelSlot& slot)
    : context_(std::move(context)), slot_(&slot) {}

std::shared_ptr<const KernelEntry> Kernel::entry() const {
  if (!context_) fail(Code::bad_argument, "this Kernel is empty; get one from Runtime::kernel");
  return context_->registry.hold(*slot_);
}

std::string Kernel::name() const { return entry()->schema.full_name; }

std::string Kernel::doc() const { return entry()->schema.doc; }

std::string Kernel::signature() const { return entry()->schema.parameter_list(); }

std::vector<ParameterInfo> Kernel::parameters() const {
  const std::shared_ptr<const KernelEntry> kernel = entry();
  const std::vector<Signature>& signatures = kernel->schema.signatures;
  std::vector<ParameterInfo> all;
  for (const Parameter& parameter : signatures.front().parameters) {
    ParameterInfo& info = all.emplace_back(ParameterInfo{.name = parameter.name,
                                                         .spelling = parameter.spelling,
                                                         .role = parameter.role,
                                                         .optional = parameter.optional,
                                                         .zeroed = parameter.zeroed,
                                                         .inferable = parameter.inferable});
    for (const Signature& signature : signatures) {
      info.types.push_back(signature.parameters[parameter.index].type);
    }
    for (const Dimension& dimension : parameter.dimensions) {
      info.extents.emplace_back(dimension.extent.source());
    }
  }
  return all;
}

std::vector<std::string> Kernel::extents() const {
  return entry()->schema.signatures.front().bare_extents();
}

std::vector<std::string> Kernel::names_of(std::span<const Argument> arguments) const {
  const std::shared_ptr<const KernelEntry> kernel = entry();
  const std::vector<std::string_view> names =
      name_arguments(kernel->schema, arguments, *std::make_unique_for_overwrite<Call>());
  return {names.begin(), names.end()};
}

}  // namespace kerndock
