#pragma once

// What waits for what, while neighbours are joined.

#include <cstddef>
#include <functional>
#include <set>
#include <vector>

#include "graph/dependencies.hpp"

namespace kerndock::graph {

/// Things are numbered as in the dependencies that it starts from. One that takes in another keeps
/// its number, so the numbers always give an order in which they can run.
class Neighbours {
 public:
  /// How a later thing stands to an earlier one. In each case it waits for nothing else that the
  /// earlier doesn't, so to join them makes no cycle.
  enum class Kinship {
    link,     ///< It alone waits for the earlier, so nothing is held up.
    branch,   ///< It waits for the earlier, as do others, which would then wait for it too.
    sibling,  ///< They wait for the same, and would have run side by side.
  };
  /// Returns whether the earlier has taken in the later.
  using TryJoin = std::function<bool(std::size_t earlier, std::size_t later, Kinship kinship)>;

  explicit Neighbours(const Dependencies& dependencies);

  /// Offers all links first, so that a chain is whole before it is weighed against others.
  void join(const TryJoin& try_join);

  [[nodiscard]] bool was_taken_in(std::size_t thing) const { return things_[thing].was_taken_in; }
  [[nodiscard]] const std::set<std::size_t>& before(std::size_t thing) const {
    return things_[thing].before;
  }

 private:
  struct Thing {
    std::set<std::size_t> before{};
    std::set<std::size_t> after{};
    bool was_taken_in = false;
  };

  void offer(std::size_t later, bool only_links, const TryJoin& try_join);
  void take_in(std::size_t earlier, std::size_t later);
  [[nodiscard]] bool has_longer_way(std::size_t from, std::size_t to) const;

  std::vector<Thing> things_;
  std::set<std::size_t> roots_;
};

}  // namespace kerndock::graph
