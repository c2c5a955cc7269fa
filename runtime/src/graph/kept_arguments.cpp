#include "graph/kept_arguments.hpp"

#include <algorithm>

namespace kerndock::graph {

KeptArguments::KeptArguments(std::span<const Argument> arguments) {
  list_.reserve(arguments.size());
  owned_.reserve(arguments.size());
  for (const Argument& argument : arguments) put(list_.size(), argument);
}

void KeptArguments::put(std::size_t place, const Argument& argument) {
  if (place == list_.size()) {
    owned_.emplace_back(std::make_unique<Owned>())->name = argument.name;
    list_.emplace_back();
  }
  Owned& owned = *owned_[place];
  Argument& kept = list_[place] = argument;
  kept.name = owned.name;
  if (argument.layout != nullptr) {
    if (!owned.layout) owned.layout = std::make_unique<Layout>();
    kept.layout = &(*owned.layout = *argument.layout);
  }
  if (argument.kind == Argument::Kind::scalar || argument.kind == Argument::Kind::host) {
    const std::size_t bytes = argument.count * argument.type.size;
    if (owned.bytes.size() != bytes) owned.bytes.resize(bytes);
    std::copy_n(static_cast<const char*>(argument.data), bytes, owned.bytes.data());
    kept.data = owned.bytes.data();
  }
  if (owned.allocation.get() != argument.allocation) {
    owned.allocation =
        argument.allocation != nullptr ? argument.allocation->shared_from_this() : nullptr;
  }
}

}  // namespace kerndock::graph
