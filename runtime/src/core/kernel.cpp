#include "kerndock/kernel.hpp"

#include <utility>

#include "base/fail.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock {

Kernel::Kernel(std::shared_ptr<Context> context, KernelEntry& entry)
    : context_(std::move(context)), entry_(&entry) {}

KernelEntry& Kernel::entry() const {
  if (!context_) fail(Code::bad_argument, "this Kernel is empty; get one from Runtime::kernel");
  return *entry_;
}

std::string Kernel::name() const { return entry().schema.full_name; }

std::string Kernel::doc() const { return entry().schema.doc; }

std::string Kernel::signature() const { return entry().schema.parameter_list(); }

}  // namespace kerndock
