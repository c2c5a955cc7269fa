#include "graph/dependencies.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/sorted.hpp"

namespace kerndock::graph {
namespace {

using memory::Access;
using memory::Touch;

/// Calls are put in chains. A set of calls with all that they wait for is then, for each chain, how
/// many from its start are in the set.
using ChainClock = std::vector<std::uint32_t>;

void merge(std::span<std::uint32_t> into, std::span<const std::uint32_t> from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

/// A clock for each of some spans, which can be raised or read over any run of them at once.
class SegmentTree {
 public:
  SegmentTree(std::size_t spans, std::size_t width)
      : spans_(spans), width_(width), all_(2 * spans * width), any_(all_.size()) {}

  void raise(std::size_t first, std::size_t end, const ChainClock& clock) {
    walk(
        first, end,
        [&](std::size_t node) {
          merge(of(all_, node), clock);
          merge(of(any_, node), clock);
        },
        [&](std::size_t node) { merge(of(any_, node), clock); });
  }

  void read(std::size_t first, std::size_t end, ChainClock& into) {
    walk(
        first, end, [&](std::size_t node) { merge(into, of(any_, node)); },
        [&](std::size_t node) { merge(into, of(all_, node)); });
  }

 private:
  std::span<std::uint32_t> of(std::vector<std::uint32_t>& clocks, std::size_t node) const {
    return {&clocks[node * width_], width_};
  }

  /// Visits the nodes that make up the run, and those above its two ends. Node n is above 2n and
  /// 2n + 1, and the spans are the last half.
  template <class Within, class Above>
  void walk(std::size_t first, std::size_t end, const Within& within, const Above& above) const {
    for (const std::size_t span : {first, end - 1}) {
      for (std::size_t node = (spans_ + span) / 2; node != 0; node /= 2) above(node);
    }
    for (std::size_t left = spans_ + first, right = spans_ + end; left < right;
         left /= 2, right /= 2) {
      if (left % 2 != 0) within(left++);
      if (right % 2 != 0) within(--right);
    }
  }

  std::size_t spans_;
  std::size_t width_;
  std::vector<std::uint32_t> all_;  ///< By node: what was raised over all of its spans.
  std::vector<std::uint32_t> any_;  ///< By node: what was raised over any of them.
};

/// Every address where a touch starts or ends, in order.
std::vector<std::uintptr_t> bounds_of(std::span<const Footprint> calls) {
  std::vector<std::uintptr_t> bounds;
  for (const Footprint& call : calls) {
    for (const Touch& touch : call.touches) {
      bounds.insert(bounds.end(), {touch.range.start, touch.range.end});
    }
  }
  sort_and_drop_repeats(bounds);
  return bounds;
}

class Planner {
 public:
  Planner(std::span<const Footprint> calls, std::size_t width)
      : chains_(width),
        barrier_(width),
        bounds_(bounds_of(calls)),
        written_(bounds_.size(), width),
        used_(bounds_.size(), width) {}

  std::vector<std::size_t> add(const Footprint& call) {
    ChainClock after = barrier_;
    for (std::size_t i = 0; i < chains_.size() && call.is_barrier; ++i) {
      after[i] = chains_[i].size();
    }
    for_each_run(call, [&](std::size_t first, std::size_t end, Access access) {
      (access == Access::write ? used_ : written_).read(first, end, after);
    });
    const std::size_t chain = choose_chain(after);
    if (!chains_[chain].empty()) merge(after, clocks_[chains_[chain].back()]);
    std::vector<std::size_t> direct = latest_of(after);

    chains_[chain].push_back(clocks_.size());
    ++after[chain];
    if (call.is_barrier) barrier_ = after;
    for_each_run(call, [&](std::size_t first, std::size_t end, Access access) {
      used_.raise(first, end, after);
      if (access == Access::write) written_.raise(first, end, after);
    });
    clocks_.push_back(std::move(after));
    return direct;
  }

 private:
  /// Gives each of the call's touches as a run of the spans that lie between the bounds.
  template <class Visit>
  void for_each_run(const Footprint& call, const Visit& visit) const {
    const auto index_of = [&](std::uintptr_t bound) -> std::size_t {
      return std::lower_bound(bounds_.begin(), bounds_.end(), bound) - bounds_.begin();
    };
    for (const Touch& touch : call.touches) {
      if (touch.range.empty()) continue;
      visit(index_of(touch.range.start), index_of(touch.range.end), touch.access);
    }
  }

  /// Best is one that the call must follow anyway, then a new one, and then one that it follows in
  /// part. Of equals, the shortest; but a chain that is followed in full is better the newer its
  /// end.
  [[nodiscard]] std::size_t choose_chain(const ChainClock& after) const {
    const auto cost = [&](std::size_t i) {
      const std::size_t length = chains_[i].size();
      if (length == 0) return std::pair(1, length);
      if (after[i] == length) return std::pair(0, clocks_.size() - chains_[i].back());
      return std::pair(after[i] > barrier_[i] ? 2 : 3, length - after[i]);
    };
    std::size_t best = 0;
    for (std::size_t i = 1; i < chains_.size(); ++i) {
      if (cost(i) < cost(best)) best = i;
    }
    return best;
  }

  /// The calls in the set that no other in it waits for.
  [[nodiscard]] std::vector<std::size_t> latest_of(const ChainClock& set) const {
    std::vector<std::size_t> latest;
    for (std::size_t i = 0; i < chains_.size(); ++i) {
      bool is_covered = set[i] == 0;
      for (std::size_t j = 0; j < chains_.size() && !is_covered; ++j) {
        is_covered = j != i && set[j] != 0 && clocks_[chains_[j][set[j] - 1]][i] >= set[i];
      }
      if (!is_covered) latest.push_back(chains_[i][set[i] - 1]);
    }
    std::sort(latest.begin(), latest.end());
    return latest;
  }

  std::vector<std::vector<std::size_t>> chains_;
  std::vector<ChainClock> clocks_;  ///< By call, itself included.
  ChainClock barrier_;
  std::vector<std::uintptr_t> bounds_;
  /// By span: the calls up to its last write, and up to its last use.
  SegmentTree written_;
  SegmentTree used_;
};

/// A touch before a change, and after it.
using Move = std::pair<Touch, Touch>;

bool keeps_its_conflicts(const Move& move, std::span<const Footprint> before,
                         std::span<const Footprint> calls) {
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (std::size_t i = 0; i < calls[call].touches.size(); ++i) {
      if (move.first.conflicts_with(before[call].touches[i]) !=
          move.second.conflicts_with(calls[call].touches[i])) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

Dependencies plan_dependencies(std::span<const Footprint> calls, std::size_t width) {
  Planner planner(calls, width);
  Dependencies dependencies;
  for (const Footprint& call : calls) dependencies.push_back(planner.add(call));
  return dependencies;
}

bool conflict_as_before(std::span<const Footprint> before, std::span<const Footprint> calls,
                        std::span<const std::size_t> changed) {
  // Each takes one pass over the touches, and planning takes about as long as a hundred.
  constexpr std::size_t most_moves = 32;
  std::vector<Move> moves;
  for (const std::size_t call : changed) {
    if (before[call].is_barrier != calls[call].is_barrier ||
        before[call].touches.size() != calls[call].touches.size()) {
      return false;
    }
    for (std::size_t i = 0; i < calls[call].touches.size(); ++i) {
      const Move move{before[call].touches[i], calls[call].touches[i]};
      if (move.first == move.second || std::count(moves.begin(), moves.end(), move) != 0) continue;
      if (moves.size() == most_moves) return false;
      moves.push_back(move);
    }
  }
  return std::all_of(moves.begin(), moves.end(),
                     [&](const Move& move) { return keeps_its_conflicts(move, before, calls); });
}

}  // namespace kerndock::graph
