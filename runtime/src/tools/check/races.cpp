#include "tools/check/races.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kerndock::tools::check {

void Races::watch(std::string name, std::span<const std::byte> memory, std::size_t element_size) {
  if (budget_ <= 0 || memory.empty()) return;
  regions_.push_back({std::move(name),
                      memory,
                      element_size,
                      {memory.begin(), memory.end()},
                      std::vector<std::uint32_t>(memory.size())});
}

void Races::begin_launch() {
  for (const Region& region : std::exchange(regions_, {})) {
    if (!region.name.empty()) watch(region.name, region.memory, region.element_size);
  }
}

void Races::begin_block() {
  std::erase_if(regions_, [](const Region& region) { return region.name.empty(); });
}

void Races::thread_stops(Thread thread) {
  if (budget_ > 0 && !found_) {
    writes_.push_back({thread, block_meetings_, warp_meetings_[thread.number / 32]});
    for (Region& region : regions_) {
      accept_atomics(region);
      compare(region);
      budget_ -= std::ssize(region.memory) + 64;
    }
  }
  atomics_.clear();
}

void Races::accept_atomics(Region& region) const {
  for (const std::span<const std::byte> atomic : atomics_) {
    const std::size_t at = reinterpret_cast<std::uintptr_t>(atomic.data()) -
                           reinterpret_cast<std::uintptr_t>(region.memory.data());
    if (at >= region.memory.size() || atomic.size() > region.memory.size() - at) continue;
    std::memcpy(&region.copy[at], atomic.data(), atomic.size());
    std::fill_n(&region.last[at], atomic.size(), 0);
  }
}

void Races::compare(Region& region) {
  const Write& now = writes_.back();
  const auto follows = [&](const Write& earlier) {
    const bool same_warp = earlier.thread.number / 32 == now.thread.number / 32;
    return earlier.thread.block == now.thread.block &&
           (earlier.thread.number == now.thread.number ||
            earlier.block_meetings != now.block_meetings ||
            (same_warp && earlier.warp_meetings != now.warp_meetings));
  };
  constexpr std::size_t chunk = 256;
  for (std::size_t start = 0; start < region.memory.size(); start += chunk) {
    const std::size_t end = std::min(start + chunk, region.memory.size());
    if (std::memcmp(&region.copy[start], &region.memory[start], end - start) == 0) continue;
    for (std::size_t at = start; at < end; ++at) {
      if (std::exchange(region.copy[at], region.memory[at]) == region.memory[at]) continue;
      const std::uint32_t last =
          std::exchange(region.last[at], static_cast<std::uint32_t>(writes_.size()));
      if (last == 0 || follows(writes_[last - 1]) || found_) continue;
      found_ = {region.name, static_cast<std::int64_t>(at / region.element_size),
                writes_[last - 1].thread, now.thread};
    }
  }
}

}  // namespace kerndock::tools::check
