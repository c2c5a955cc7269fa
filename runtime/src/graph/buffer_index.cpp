#include "graph/buffer_index.hpp"

#include <bit>

#include "base/sorted.hpp"

namespace kerndock::graph {

memory::ByteRange range_of(const Argument& argument) {
  if (argument.kind != Argument::Kind::device) return {};
  const std::int64_t reach = argument.layout != nullptr ? argument.layout->reach() : argument.count;
  return memory::ByteRange::of(argument.data, reach * argument.type.size);
}

BufferIndex::Key BufferIndex::key_of(memory::ByteRange range) {
  return {std::bit_width(range.end - range.start), range.start, range.end};
}

void BufferIndex::add(std::size_t call, std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (!range_of(argument).empty()) calls_[key_of(range_of(argument))].insert(call);
  }
}

void BufferIndex::remove(std::size_t call, std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    const auto found = calls_.find(key_of(range_of(argument)));
    if (found == calls_.end()) continue;
    found->second.erase(call);
    if (found->second.empty()) calls_.erase(found);
  }
}

std::vector<std::size_t> BufferIndex::calls_at(memory::ByteRange range) const {
  std::vector<std::size_t> found;
  for (auto at = calls_.begin(); at != calls_.end();) {
    const int bits = std::get<0>(at->first);
    const std::uintptr_t longest = UINTPTR_MAX >> (64 - bits);
    const auto last = calls_.lower_bound({bits, range.end, 0});
    for (at = calls_.lower_bound({bits, range.start - std::min(range.start, longest), 0});
         at != last; ++at) {
      if (std::get<2>(at->first) <= range.start) continue;
      found.insert(found.end(), at->second.begin(), at->second.end());
    }
    at = calls_.lower_bound({bits + 1, 0, 0});
  }
  sort_and_drop_repeats(found);
  return found;
}

}  // namespace kerndock::graph
