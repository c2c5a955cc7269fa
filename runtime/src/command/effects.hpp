#pragma once

// What every kind of command knows of itself, once it has been checked.

#include <cstddef>
#include <string_view>
#include <vector>

#include "backend/device.hpp"
#include "kerndock/argument.hpp"
#include "memory/allocation.hpp"
#include "memory/touch.hpp"

namespace kerndock::backend::worker {
class IsolatedFunction;
}

namespace kerndock::command {

struct Effects {
  /// Of the device's memory.
  std::vector<memory::Touch> touches;
  std::size_t scratch_bytes = 0;
  /// It may touch anything else too, so its touches are of whole allocations.
  bool is_barrier = false;
  /// Whether a manifest says that it does.
  bool is_declared_barrier = false;
  /// Whether all that it does can be given to a sink. If not, the host has a part in each run.
  bool is_device_work = true;
  /// The name of a buffer that is in the host's memory, which no graph can keep. Empty if none is.
  std::string_view host_buffer;
  /// The first of its functions that runs in a worker, and whether any runs in another process.
  const backend::worker::IsolatedFunction* isolated = nullptr;
  bool is_scattered = false;
};

/// To where the next buffer in a block of scratch may start.
inline std::size_t padded(std::size_t bytes) {
  return bytes + -bytes % backend::allocation_alignment;
}

inline std::byte* writable(const void* data) {
  return static_cast<std::byte*>(const_cast<void*>(data));
}

[[noreturn]] void refuse_device(const backend::DeviceInfo& device, const Argument& buffer,
                                std::string_view user, std::string_view name);

/// Whether a buffer in a device's memory is in this one's. One that says nothing of where it is, as
/// a host function's may, is taken to be.
inline bool is_on(const backend::DeviceInfo& device, const Argument& buffer) {
  if (buffer.allocation != nullptr) return buffer.allocation->gpu() == device.gpu;
  return buffer.gpu == device.gpu || buffer.gpu == ArrayView::on_host;
}

}  // namespace kerndock::command
