#include "core/dependencies.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace kerndock {
namespace {

/// Calls are put in chains. A set of calls with all that they wait for is then, for each chain, how
/// many from its start are in the set.
using Clock = std::vector<std::size_t>;

void merge(Clock& into, const Clock& from) {
  std::transform(into.begin(), into.end(), from.begin(), into.begin(),
                 [](std::size_t a, std::size_t b) { return std::max(a, b); });
}

class Planner {
 public:
  explicit Planner(std::size_t width) : chains_(width), barrier_(width) {
    spans_[0] = {Clock(width), Clock(width)};
  }

  std::vector<std::size_t> add(const Footprint& call) {
    Clock after = barrier_;
    for (std::size_t i = 0; i < chains_.size() && call.is_barrier; ++i) {
      after[i] = chains_[i].size();
    }
    for (const Footprint::Range& range : call.ranges) {
      for_each_span(
          range, [&](const Span& span) { merge(after, range.written ? span.used : span.written); });
    }
    const std::size_t chain = choose_chain(after);
    if (!chains_[chain].empty()) merge(after, clocks_[chains_[chain].back()]);
    std::vector<std::size_t> direct = latest_of(after);

    chains_[chain].push_back(clocks_.size());
    ++after[chain];
    if (call.is_barrier) barrier_ = after;
    for (const Footprint::Range& range : call.ranges) {
      for_each_span(range, [&](Span& span) {
        merge(span.used, after);
        if (range.written) span.written = after;
      });
    }
    clocks_.push_back(std::move(after));
    return direct;
  }

 private:
  /// Addresses with one history: the calls up to their last write, and up to their last use.
  struct Span {
    Clock written;
    Clock used;
  };

  template <class Visit>
  void for_each_span(const Footprint::Range& range, const Visit& visit) {
    const auto split_at = [&](std::uintptr_t address) {
      const auto within = std::prev(spans_.upper_bound(address));
      return spans_.try_emplace(within, address, within->second);
    };
    const auto end = split_at(range.end);
    for (auto at = split_at(range.start); at != end; ++at) visit(at->second);
  }

  /// Best is one that the call must follow anyway, then a new one, and then one that it follows in
  /// part. Of equals, the shortest; but a chain that is followed in full is better the newer its
  /// end.
  [[nodiscard]] std::size_t choose_chain(const Clock& after) const {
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
  [[nodiscard]] std::vector<std::size_t> latest_of(const Clock& set) const {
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
  std::vector<Clock> clocks_;  ///< By call, itself included.
  Clock barrier_;
  std::map<std::uintptr_t, Span> spans_;  ///< By where each starts. It ends where the next does.
};

}  // namespace

Dependencies plan_dependencies(std::span<const Footprint* const> calls, std::size_t width) {
  Planner planner(width);
  Dependencies dependencies;
  for (const Footprint* call : calls) dependencies.push_back(planner.add(*call));
  return dependencies;
}

}  // namespace kerndock
