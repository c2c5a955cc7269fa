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

Timeline::Timeline(Device& device)
    : queue_(device.make_queue()), device_(device.info()), bit_(take_bit()) {}

Timeline::~Timeline() { free_bits |= bit_; }

}  // namespace kerndock
