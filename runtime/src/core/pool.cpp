#include "core/pool.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace kerndock {

void* Pool::allocate(backend::Queue& queue, std::size_t bytes) {
  std::uint64_t before = used_;
  do {
    if (limit_ != 0 && bytes > limit_ - before) {
      fail(Code::out_of_memory, "{} has no room for {} bytes: {} are in use, and the limit is {}",
           device_, bytes, before, limit_);
    }
  } while (!used_.compare_exchange_weak(before, before + bytes));

  try {
    void* memory = queue.allocate(bytes);
    ++allocations_;
    for (std::uint64_t peak = peak_; peak < before + bytes;) {
      peak_.compare_exchange_weak(peak, before + bytes);
    }
    return memory;
  } catch (const Error& error) {
    used_ -= bytes;
    if (error.code() != Code::out_of_memory) throw;
    fail(error.code(), "{}, and this runtime is using {}", error.what(), before);
  }
}

void Pool::release(backend::Queue& queue, void* memory, std::size_t bytes) noexcept {
  queue.release(memory);
  used_ -= bytes;
}

MemoryStats Pool::stats(MemoryStats of_device) const {
  of_device.used = used_;
  of_device.peak = peak_;
  of_device.reserved = std::max(of_device.reserved, of_device.used);
  of_device.limit = limit_;
  of_device.allocations = allocations_;
  return of_device;
}

}  // namespace kerndock
