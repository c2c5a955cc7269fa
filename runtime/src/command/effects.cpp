#include "command/effects.hpp"

#include "backend/backends.hpp"
#include "base/fail.hpp"

namespace kerndock::command {

void refuse_device(const backend::DeviceInfo& device, const Argument& buffer, std::string_view user,
                   std::string_view name) {
  if (buffer.gpu == Argument::nowhere) {
    fail(Code::bad_argument, "{}: {} is a placeholder, which has no memory; only outputs takes one",
         user, name);
  }
  const bool is_ours = buffer.allocation != nullptr;
  fail(Code::bad_argument, "{}: {} is on {}, but the stream is on {} (wrong device){}", user, name,
       backend::device_with(is_ours ? buffer.allocation->gpu() : buffer.gpu), device.name,
       is_ours ? text("; stream.copy(buffer) makes a copy on {}", device.name) : "");
}

}  // namespace kerndock::command
