#pragma once

// Finding the calls of a graph whose buffers lie in some range of addresses.

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "kerndock/argument.hpp"
#include "memory/touch.hpp"

namespace kerndock::graph {

/// From its first element to its last. It is empty for what is not in a device's memory.
memory::ByteRange range_of(const Argument& argument);

class BufferIndex {
 public:
  void add(std::size_t call, std::span<const Argument> arguments);
  /// `arguments` are as they were added.
  void remove(std::size_t call, std::span<const Argument> arguments);

  /// In ascending order.
  [[nodiscard]] std::vector<std::size_t> calls_at(memory::ByteRange range) const;

 private:
  /// Ranges of about one length are together, so that those which start before an address and may
  /// reach it are few: the bits in its length, and then its start and its end.
  using Key = std::tuple<int, std::uintptr_t, std::uintptr_t>;

  static Key key_of(memory::ByteRange range);

  std::map<Key, std::set<std::size_t>> calls_;
};

}  // namespace kerndock::graph
