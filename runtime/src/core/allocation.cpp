#include "core/allocation.hpp"

#include "kerndock/error.hpp"

namespace kerndock {

Allocation::Allocation(Timeline& timeline, std::size_t bytes) : device_(timeline.device().name) {
  // The memory exists from this point of the stream on, as if it had been written here.
  ordering.order(timeline, Access::write);
  data_ = timeline.queue().allocate(bytes);
}

Allocation::~Allocation() {
  try {
    ordering.gather()->queue().release(data_);
  } catch (const Error&) {
    // The device has faulted, or the driver has gone. Memory that may be in use is best left alone.
  }
}

}  // namespace kerndock
