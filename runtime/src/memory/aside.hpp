#pragma once

// Memory for work that another library is capturing into a graph of its own.

#include <memory>
#include <utility>

#include "memory/allocation.hpp"

namespace kerndock::memory {

/// Returns what `allocate` makes on a new timeline of the same pool, once that has finished. To
/// allocate on the captured one would put that in the graph, where a loop can't have it.
template <class Allocate>
std::shared_ptr<Allocation> allocate_aside(const Timeline& captured, const Allocate& allocate) {
  const auto aside = std::make_shared<Timeline>(captured.pool(), captured.device().make_queue(0),
                                                Timeline::Owner::runtime);
  std::shared_ptr<Allocation> made = allocate(*aside);
  aside->end_step();
  aside->synchronize();
  return made;
}

/// Keeps it for as long as that graph may run.
inline void give_to_capture(const Timeline& captured, std::shared_ptr<Allocation> allocation) {
  captured.device().native_streams()->when_capture_is_destroyed(
      captured.native(),
      [kept = std::move(allocation)]() mutable { Allocation::postpone(std::move(kept)); });
}

}  // namespace kerndock::memory
