#pragma once

// One worker process, from the host's side: sending it requests, and learning what came of them.

#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "backend/worker/blame.hpp"
#include "backend/worker/link.hpp"
#include "backend/worker/protocol.hpp"
#include "base/fork.hpp"
#include "base/serial.hpp"

namespace kerndock::backend::worker {

using Stamp = std::atomic<Clock::time_point>;

/// What all of a device's workers are started with.
struct Setup {
  request::Start start;
  std::vector<std::string> environment;
  Seconds timeout{};  ///< 0 is none.
  /// Whether its work goes on without its threads, so that to spin takes no core from that.
  bool is_asynchronous = false;
};

/// A thread of its own starts it, times it, and reaps it. Any thread may use it, but for what says
/// otherwise.
class Process {
 public:
  /// The longest message that a worker may send.
  static constexpr std::size_t longest_news = std::size_t{1} << 30;

  /// Throws if the program can't be run. Any later failure to start is as any other.
  /// `plugin` is empty for a spare.
  Process(const Setup& setup, std::string plugin);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills it.
  ~Process();

  /// It may be dropped in a forked child, where it is left to the parent.
  static std::shared_ptr<Process> start(const Setup& setup, const std::string& plugin);

  const std::uint64_t serial = next_serial();
  const Seconds timeout;

  /// Says whose it is. `owner` is any number that tells that one from others.
  void assign(std::string plugin, std::uint64_t owner);
  [[nodiscard]] std::uint64_t owner() const { return owner_; }
  [[nodiscard]] int id() const { return id_; }

  // One thread at a time may use these. Once it is over, they do nothing.

  /// It waits only if very many are unfinished.
  template <class Request>
  Sequence send(const Request& request, Errand errand, bool wants_answer = false) {
    outgoing_.clear();
    wire::Writer{outgoing_}(request::Header{Request::kind, wants_answer}, request);
    return send_outgoing(std::move(errand));
  }
  /// For the last request.
  void pass(const Descriptor& descriptor);
  /// Whether a small request would be sent at once.
  [[nodiscard]] bool has_room();
  /// The next message, or nothing if the worker ends first. To interrupt this kills it.
  [[nodiscard]] std::optional<std::string> receive();

  [[nodiscard]] Sequence sent() const { return sent_; }
  /// In a forked child it throws, unless the request was seen to finish before the fork.
  [[nodiscard]] bool has_finished(Sequence request);
  /// Until it has finished, or never will.
  void wait_for(Sequence request);
  /// Gives `stamp` the time at which either side first sees that it has finished. The worker looks
  /// only at a request that `notes_time`.
  void stamp_when_seen(Sequence request, std::shared_ptr<Stamp> stamp);

  /// Kills it, and waits until it is over. `during` is the host function that this is for.
  void stop(const Error& why, std::optional<Errand> during = {});
  /// Has it end by itself, once it has served all that it has been sent.
  void dismiss();

  /// Whether it has gone, so that nothing more of its work can happen.
  [[nodiscard]] bool is_over() const { return is_over_; }
  /// Once it is over.
  [[nodiscard]] const Failure& failure() const { return *failure_; }
  [[nodiscard]] Clock::time_point end_time() const { return end_time_; }
  /// Lets go of its thread, once it is over. Only its owner calls this.
  void bury();

  /// Whether any call has been lost with it, and whether the host has been told of its failure.
  std::atomic<bool> has_lost_calls{false};
  std::atomic<bool> is_reported{false};
  /// The last request of the first whole call that it was given, or 0.
  std::atomic<Sequence> first_call{0};

 private:
  Sequence send_outgoing(Errand errand);
  /// Returns false if it is over first. The host can interrupt it.
  bool await(const std::function<bool()>& is_ready);
  template <class Exchange>
  bool exchange_or_stop(const Exchange& exchange);

  // The caller holds the mutex for these two.
  void take_progress();
  void see_up_to(Sequence request, Clock::time_point time);

  void ask_to_stop(const Error& why, std::optional<Errand> during = {});

  // These run on its own thread.
  void supervise(const Setup& setup, Descriptor link, std::promise<void>& started);
  void watch(Child& child);
  void conclude(Child::End end);

  const Origin origin_{};
  const bool is_exact_;
  const std::chrono::microseconds spin_;
  std::shared_ptr<void> memory_;
  Board* board_ = nullptr;
  std::optional<Link> link_;
  std::string outgoing_;
  std::atomic<std::uint64_t> owner_{0};
  std::atomic<int> id_{0};

  std::atomic<Sequence> sent_{0};
  std::atomic<Sequence> finished_{0};
  std::atomic<bool> is_over_{false};
  std::optional<Failure> failure_;
  Clock::time_point end_time_;

  std::mutex mutex_;
  std::string plugin_;
  std::deque<Errand> unfinished_;
  std::multimap<Sequence, std::shared_ptr<Stamp>> unseen_;
  Clock::time_point last_seen_;
  std::optional<Error> stopped_;
  std::optional<Errand> stopped_in_;
  std::optional<Clock::time_point> dismissed_at_;
  bool is_watcher_asleep_ = false;
  /// These two go when it is buried.
  std::optional<Wakeup> wakeup_{std::in_place};
  Descriptor socket_;
  std::thread watcher_;
};

}  // namespace kerndock::backend::worker
