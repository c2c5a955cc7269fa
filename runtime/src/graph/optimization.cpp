#include "graph/optimization.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace kerndock::graph {
namespace {

constexpr std::size_t least_patience = 3;
constexpr std::size_t most_patience = 3 << 10;

}  // namespace

Optimization::Optimization(Compiler& compiler, std::string why_off)
    : compiler_(compiler),
      why_plain_(std::move(why_off)),
      patience_(why_plain_.empty() ? least_patience : 0),
      replays_left_(patience_) {
  if (why_plain_.empty()) why_plain_ = "the graph has not been optimized yet";
}

void Optimization::abandon() {
  if (job_) std::exchange(job_, nullptr)->is_abandoned = true;
}

void Optimization::start_in_background(std::shared_ptr<Job> job) {
  abandon();
  job_ = std::move(job);
  if (job_) compiler_.start(job_);
}

void Optimization::note_planned(const Job& job) {
  abandon();
  patience_ = std::max(patience_, least_patience);
  replays_left_ = 0;
  planned_for_ = job.of_change;
}

void Optimization::log_messages_of(const Job& job) const {
  for (const auto& [level, message] : job.messages) compiler_.log().write(level, message);
}

void Optimization::start_over(std::string_view how) {
  if (planned_for_) {
    why_plain_ = text("a change broke what the optimized graph relied on: {}", how);
  }
  if (planned_for_ || job_) patience_ = std::min(2 * patience_, most_patience);
  abandon();
  replays_left_ = patience_;
  planned_for_.reset();
}

void Optimization::plan_again() {
  if (replays_left_ != 0 || job_) return;
  replays_left_ = std::exchange(patience_, std::min(2 * patience_, most_patience));
}

void Optimization::give_up(std::string_view cause) {
  abandon();
  patience_ = replays_left_ = 0;
  planned_for_.reset();
  why_plain_ = text("optimizing failed: {}", cause.substr(0, cause.find('\n')));
  compiler_.log().warn("a graph runs as it was recorded, since optimizing it failed: {}", cause);
}

}  // namespace kerndock::graph
