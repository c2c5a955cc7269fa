#include "graph/kept_arguments.hpp"

#include <algorithm>

namespace kerndock::graph {

KeptArguments::KeptArguments(std::span<const Argument> arguments) {
  list_.reserve(arguments.size());
  owned_.reserve(arguments.size());
  for (Argument argument : arguments) {
    add(argument.name);
    swap(list_.size() - 1, argument);
    keep(list_.size() - 1);
  }
}

void KeptArguments::add(std::string_view name) {
  Owned& owned = *owned_.emplace_back(std::make_unique<Owned>());
  list_.emplace_back().name = owned.name = name;
}

void KeptArguments::remove_last() {
  list_.pop_back();
  owned_.pop_back();
}

void KeptArguments::keep(std::size_t place) {
  Owned& owned = *owned_[place];
  Argument& argument = list_[place];
  if (argument.layout != nullptr) {
    if (!owned.layout) owned.layout = std::make_unique<Layout>();
    argument.layout = &(*owned.layout = *argument.layout);
  }
  if (argument.kind == Argument::Kind::scalar || argument.kind == Argument::Kind::host) {
    const std::size_t bytes = argument.count * argument.type.size;
    if (owned.bytes.size() != bytes) owned.bytes.resize(bytes);
    std::copy_n(static_cast<const char*>(argument.data), bytes, owned.bytes.data());
    argument.data = owned.bytes.data();
  }
  if (owned.allocation.get() != argument.allocation) {
    owned.allocation =
        argument.allocation != nullptr ? argument.allocation->shared_from_this() : nullptr;
  }
}

}  // namespace kerndock::graph
