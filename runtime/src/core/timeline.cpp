#include "core/timeline.hpp"

namespace kerndock {
namespace {

constinit std::atomic<std::uint64_t> free_bits{~std::uint64_t{0}};

std::uint64_t take_bit() {
  std::uint64_t bits = free_bits;
  while (!free_bits.compare_exchange_weak(bits, bits & (bits - 1))) continue;
  return bits & -bits;
}

}  // namespace

Timeline::Timeline(std::unique_ptr<backend::Queue> queue, backend::DeviceInfo device,
                   std::shared_ptr<Pool> pool)
    : queue_(std::move(queue)),
      bit_(take_bit()),
      device_(std::move(device)),
      pool_(std::move(pool)) {}

Timeline::~Timeline() { free_bits |= bit_; }

}  // namespace kerndock
