#include "core/name_cache.hpp"

#include <utility>

namespace kerndock {

void NameCache::add(std::string_view name, KernelEntry& entry) {
  if (2 * ++count_ > slots_.size()) {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.entry != nullptr) std::swap(slots_[index_of(slot.name)], slot);
    }
  }
  slots_[index_of(name)] = {std::string(name), &entry};
}

}  // namespace kerndock
