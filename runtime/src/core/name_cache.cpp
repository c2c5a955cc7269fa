#include "core/name_cache.hpp"

#include <utility>

namespace kerndock {

KernelEntry& NameCache::add(std::string_view name, const Registry& registry) {
  if (const std::uint64_t generation = registry.generation(); generation != generation_) {
    *this = {};
    generation_ = generation;
  }
  KernelEntry& entry = registry.kernel(name);
  if (2 * ++count_ > slots_.size()) {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.entry != nullptr) std::swap(slots_[index_of(slot.name)], slot);
    }
  }
  slots_[index_of(name)] = {std::string(name), &entry};
  return entry;
}

}  // namespace kerndock
