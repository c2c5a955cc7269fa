#include "graph/schedule.hpp"

#include <utility>

#include "base/sorted.hpp"

namespace kerndock::graph {

using memory::Access;

void Schedule::count_in(const Footprint& call) {
  has_touches_ = false;
  for (const memory::Touch& touch : call.touches) {
    if (touch.allocation == nullptr || touch.range.empty()) continue;
    Share& share = shares_[touch.allocation][static_cast<std::size_t>(touch.access)];
    share.hull = share.count++ == 0 ? touch.range : share.hull.hull(touch.range);
  }
}

void Schedule::count_out(const Footprint& call) {
  for (const memory::Touch& touch : call.touches) {
    if (touch.allocation == nullptr || touch.range.empty()) continue;
    const auto found = shares_.find(touch.allocation);
    --found->second[static_cast<std::size_t>(touch.access)].count;
    if (found->second[0].count + found->second[1].count == 0) shares_.erase(found);
  }
}

void Schedule::add(const command::Effects& call) {
  count_in(calls_.emplace_back(Footprint{call.touches, call.is_barrier}));
}

void Schedule::change(std::size_t call, const command::Effects& effects) {
  Footprint& footprint = calls_[call];
  if (footprint.touches == effects.touches && footprint.is_barrier == effects.is_barrier) return;
  count_out(footprint);
  footprint.touches = effects.touches;
  footprint.is_barrier = effects.is_barrier;
  count_in(footprint);
  changed_.push_back(call);
  // However many changes there are between two replays, each call needs listing only once.
  if (changed_.size() > 2 * calls_.size()) {
    sort_and_drop_repeats(changed_);
  }
}

const Dependencies& Schedule::dependencies() {
  if (planned_.size() == calls_.size() && conflict_as_before(planned_, calls_, changed_)) {
    for (const std::size_t call : changed_) planned_[call] = calls_[call];
  } else {
    Dependencies fresh = plan_dependencies(calls_, in_order_ ? 1 : max_graph_width);
    if (fresh != dependencies_) ++version_;
    dependencies_ = std::move(fresh);
    planned_ = calls_;
  }
  changed_.clear();
  return dependencies_;
}

std::span<const memory::Touch> Schedule::touches() {
  if (has_touches_) return touches_;
  touches_.clear();
  for (const auto& [allocation, shares] : shares_) {
    const auto& [read, written] = shares;
    if (written.count != 0) {
      touches_.push_back({allocation, written.hull, Access::write, "a buffer"});
    }
    if (read.count != 0 && (written.count == 0 || !written.hull.contains(read.hull))) {
      touches_.push_back({allocation, read.hull, Access::read, "a buffer"});
    }
  }
  has_touches_ = true;
  return touches_;
}

}  // namespace kerndock::graph
