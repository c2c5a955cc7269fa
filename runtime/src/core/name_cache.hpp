#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "registry/loaded_plugin.hpp"

namespace kerndock {

/// The names that one stream has dispatched, so that the next look-up takes no lock.
class NameCache {
 public:
  /// Null if the name isn't here.
  [[nodiscard]] KernelEntry* find(std::string_view name) const {
    return slots_[index_of(name)].entry;
  }

  void add(std::string_view name, KernelEntry& entry);
  void clear() { *this = {}; }

 private:
  struct Slot {
    std::string name;
    KernelEntry* entry = nullptr;
  };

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
};

}  // namespace kerndock
