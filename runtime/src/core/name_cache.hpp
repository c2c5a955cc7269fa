#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "registry/registry.hpp"

namespace kerndock {

/// The names that one stream has dispatched, so that the next look-up takes no lock.
class NameCache {
 public:
  /// Throws as the registry does.
  KernelEntry& find(std::string_view name, const Registry& registry) {
    KernelEntry* known = slots_[index_of(name)].entry;
    return known != nullptr && generation_ == registry.generation() ? *known : add(name, registry);
  }

 private:
  struct Slot {
    std::string name;
    KernelEntry* entry = nullptr;
  };

  KernelEntry& add(std::string_view name, const Registry& registry);

  /// The slot that has `name`, or the empty one where it would go.
  [[nodiscard]] std::size_t index_of(std::string_view name) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = std::hash<std::string_view>()(name) & mask;
    while (slots_[index].entry != nullptr && slots_[index].name != name) index = (index + 1) & mask;
    return index;
  }

  /// A power of two of them, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t count_ = 0;
  std::uint64_t generation_ = 0;
};

}  // namespace kerndock
