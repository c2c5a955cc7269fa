#pragma once

// When a graph is given to the compiler, and why it runs as it was recorded until then.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "graph/compiler/compiler.hpp"

namespace kerndock::graph {

class Optimization {
 public:
  /// It never starts by itself if there is a reason `why_off`.
  Optimization(Compiler& compiler, std::string why_off);
  Optimization(const Optimization&) = delete;
  Optimization& operator=(const Optimization&) = delete;
  ~Optimization() { abandon(); }

  [[nodiscard]] const std::string& why_plain() const { return why_plain_; }
  /// Whether its plans were made for the graph as it was after that many changes.
  [[nodiscard]] bool is_planned_for(std::uint64_t changes) const { return planned_for_ == changes; }
  [[nodiscard]] bool has_finished() const { return job_ && job_->is_done; }

  /// Counts one.
  [[nodiscard]] bool is_due_after_replay() { return replays_left_ != 0 && --replays_left_ == 0; }
  /// `job` may be null.
  void start_in_background(std::shared_ptr<Job> job);
  /// The job from that, once it is done; until then, null.
  [[nodiscard]] std::shared_ptr<Job> take_finished() {
    return has_finished() ? std::move(job_) : nullptr;
  }

  void note_planned(const Job& job);
  /// Passes on what a job from the background had to say.
  void log_messages_of(const Job& job) const;
  /// A change has broken what some plan relied on, or would have.
  void start_over(std::string_view how);
  /// A plan still holds, but a new one would be quicker.
  void plan_again();
  /// Warns, and tries no more unless it is asked to.
  void give_up(std::string_view cause);

 private:
  void abandon();

  Compiler& compiler_;
  std::string why_plain_;
  /// It doubles with each plan that is lost, so a graph that keeps changing is seldom compiled.
  std::size_t patience_;
  std::size_t replays_left_;  ///< 0 if it isn't counting.
  std::shared_ptr<Job> job_;
  std::optional<std::uint64_t> planned_for_;
};

}  // namespace kerndock::graph
