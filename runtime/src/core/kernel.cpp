#include "kerndock/kernel.hpp"

#include <utility>

#include "base/fail.hpp"
#include "core/context.hpp"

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

}  // namespace kerndock
