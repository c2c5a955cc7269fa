#include "backend/worker/process.hpp"

#include <algorithm>
#include <cstring>
#include <system_error>
#include <utility>

#include "backend/worker/inheritance.hpp"
#include "backend/worker/spin.hpp"
#include "backend/worker/stopwatch.hpp"
#include "base/installation.hpp"
#include "base/interruption.hpp"
#include "base/shared_memory.hpp"
#include "base/thread.hpp"

namespace kerndock::backend::worker {

using namespace std::chrono_literals;

Process::Process(const Setup& setup, std::string plugin)
    : timeout(setup.timeout),
      is_exact_(setup.start.is_exact),
      spin_(setup.is_asynchronous ? 2ms : 50us),
      plugin_(std::move(plugin)) {
  const Descriptor memory = make_shared_memory(sizeof(Board));
  memory_ = map_shared_memory(memory, sizeof(Board));
  board_ = static_cast<Board*>(memory_.get());
  board_->version = protocol_version;
  link_.emplace(board_->requests, board_->news, board_->for_worker,
                [this](const std::function<bool()>& is_ready) { return await(is_ready); });
  Ends ends(Ends::Kind::socket, worker_program());
  socket_ = std::move(ends.ours);
  send_descriptor(socket_, memory);
  request::Start start = setup.start;
  start.is_spare = plugin_.empty() && setup.is_asynchronous;
  send(start, Errand::doing(Errand::Kind::upkeep, "starting"));

  std::promise<void> started;
  std::future<void> has_started = started.get_future();
  try {
    watcher_ = start_thread([&] { supervise(setup, std::move(ends.theirs), started); });
    has_started.get();
  } catch (const std::system_error& error) {
    fail(Code::out_of_memory, "can't start a thread: {}", error.what());
  } catch (const Error&) {
    watcher_.join();
    throw;
  }
}

Process::~Process() {
  if (!is_over_) ask_to_stop({Code::interrupted, "its runtime has ended"});
  if (watcher_.joinable()) watcher_.join();
}

std::shared_ptr<Process> Process::start(const Setup& setup, const std::string& plugin) {
  return with_context("can't start a worker",
                      [&] { return make_for_this_process<Process>(setup, plugin); });
}

void Process::assign(std::string plugin, std::uint64_t owner) {
  const std::lock_guard lock(mutex_);
  plugin_ = std::move(plugin);
  owner_ = owner;
}

void Process::bury() {
  if (watcher_.joinable()) watcher_.join();
  const std::lock_guard lock(mutex_);
  wakeup_.reset();
  socket_ = Descriptor();
}

void Process::see_up_to(Sequence request, Clock::time_point time) {
  last_seen_ = std::max(last_seen_, time);
  while (!unseen_.empty() && unseen_.begin()->first <= request) {
    Stamp& stamp = *unseen_.begin()->second;
    stamp = std::max(stamp.load(), last_seen_);
    unseen_.erase(unseen_.begin());
  }
}

void Process::take_progress() {
  const Sequence told = board_->finished;
  if (is_over_ || stopped_ || told == finished_) return;
  // No request can have finished that the worker has not begun.
  if (told < finished_ || told > std::min(sent_.load(), board_->begun.load())) {
    stopped_ = Error(Code::io, "the memory that it shares has been overwritten");
    return wakeup_->raise();
  }
  for (Sequence request = finished_ + 1; request <= told; ++request) {
    if (unfinished_.front().notes_time) {
      const Clock::duration noted(board_->stamps[request % Board::most_unfinished]);
      see_up_to(request, std::min(Clock::time_point(noted), Clock::now()));
    }
    unfinished_.pop_front();
  }
  if (!unseen_.empty()) see_up_to(told, Clock::now());
  finished_ = told;
}

void Process::stamp_when_seen(Sequence request, std::shared_ptr<Stamp> stamp) {
  const std::lock_guard lock(mutex_);
  if (request > finished_ && !is_over_) unseen_.emplace(request, std::move(stamp));
}

bool Process::has_finished(Sequence request) {
  if (request <= finished_) return true;
  check_not_inherited(origin_);  // The mutex may have been held at the fork.
  if (board_->finished != finished_) {
    const std::lock_guard lock(mutex_);
    take_progress();
  }
  return request <= finished_;
}

bool Process::await(const std::function<bool()>& is_ready) {
  const auto is_settled = [&] { return is_ready() || is_over_; };
  for (const Clock::time_point start = Clock::now(); !is_settled();) {
    const Clock::time_point now = Clock::now();
    check_interruption_of_wait(start, now);
    if (now - start < spin_) {
      spin_once(now - start);
    } else {
      // A worker rings only when it has run out of requests, and a GPU never does.
      board_->for_host.sleep_unless(is_settled, nap_after(now - start));
    }
  }
  return is_ready();
}

void Process::wait_for(Sequence request) {
  if (!has_finished(request)) await([&] { return has_finished(request); });
}

/// Half a message leaves the link of no use.
template <class Exchange>
bool Process::exchange_or_stop(const Exchange& exchange) try {
  return !is_over_ && exchange();
} catch (const Error& error) {
  stop(error);
  if (error.code() != Code::io) throw;
  return false;
} catch (const std::bad_alloc&) {
  stop({Code::out_of_memory, "the host has no memory for its message"});
  return false;
}

bool Process::has_room() {
  constexpr std::size_t small = 1024;
  return (sent_ < Board::most_unfinished || has_finished(sent_ - Board::most_unfinished + 1)) &&
         exchange_or_stop([&] { return link_->has_room_for(small); });
}

Sequence Process::send_outgoing(Errand errand) {
  // Up to here an interruption does no harm.
  if (sent_ >= Board::most_unfinished) wait_for(sent_ - Board::most_unfinished + 1);
  if (outgoing_.size() > Ring::size / 2) wait_for(sent_);
  const auto fits = [&] {
    return exchange_or_stop([&] { return link_->has_room_for(outgoing_.size()); });
  };
  if (!fits()) await(fits);

  std::unique_lock lock(mutex_);
  const Sequence request = ++sent_;
  if (is_over_) {
    if (errand.is_call()) has_lost_calls = true;
    return request;
  }
  unfinished_.push_back(std::move(errand));
  if (std::exchange(is_watcher_asleep_, false)) wakeup_->raise();
  lock.unlock();
  exchange_or_stop([&] { return link_->send(outgoing_); });
  forget_if_long(outgoing_);
  return request;
}

void Process::pass(const Descriptor& descriptor) {
  exchange_or_stop([&] { return send_descriptor(socket_, descriptor); });
}

std::optional<std::string> Process::receive() {
  std::string message;
  const bool has_come = exchange_or_stop([&] { return link_->receive(message, longest_news); });
  return has_come ? std::optional(std::move(message)) : std::nullopt;
}

void Process::ask_to_stop(const Error& why, std::optional<Errand> during) {
  const std::lock_guard lock(mutex_);
  take_progress();
  if (is_over_ || stopped_) return;
  stopped_ = why;
  stopped_in_ = std::move(during);
  wakeup_->raise();
}

void Process::stop(const Error& why, std::optional<Errand> during) {
  ask_to_stop(why, std::move(during));
  is_over_.wait(false);
}

void Process::dismiss() {
  const std::lock_guard lock(mutex_);
  if (is_over_) return;
  dismissed_at_ = Clock::now();
  board_->is_dismissed = 1;
  board_->for_worker.ring();
  wakeup_->raise();
}

void Process::supervise(const Setup& setup, Descriptor link, std::promise<void>& started) {
  std::promise<void> tell = std::move(started);
  std::optional<Child> child;
  try {
    id_ = child.emplace(worker_program(), setup.environment, std::move(link), socket_).id();
  } catch (const Error&) {
    return tell.set_exception(std::current_exception());
  }
  tell.set_value();
  watch(*child);
  conclude(child->end());
}

void Process::watch(Child& child) {
  Stopwatch stopwatch(timeout);
  Sequence sent_before = 0;
  std::optional<std::chrono::milliseconds> nap = stopwatch.period();
  for (Clock::time_point last = Clock::now(); !child.await_end(*wakeup_, nap);) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    const Seconds since_last = now - std::exchange(last, now);
    take_progress();
    if (stopped_) return;
    if (!unfinished_.empty()) {
      if (dismissed_at_) dismissed_at_ = now;
      const Errand& first = unfinished_.front();
      const bool is_one_of_many = !is_exact_ && first.kind == Errand::Kind::launch;
      const std::size_t calls =
          is_one_of_many ? std::min(unfinished_.size(), Board::most_unnoted) : 1;
      const auto allowed =
          stopwatch.look(finished_ + 1, first, calls, nap ? since_last : Seconds());
      // It stays the culprit, though it may end as it is killed.
      if (allowed) return void(stopped_ = overdue(*allowed));
    } else if (dismissed_at_ && now - *dismissed_at_ > Stopwatch::to_load) {
      return;
    }
    is_watcher_asleep_ =
        unfinished_.empty() && !dismissed_at_ && std::exchange(sent_before, sent_) == sent_;
    nap = is_watcher_asleep_ ? std::nullopt : std::optional(stopwatch.period());
  }
}

void Process::conclude(Child::End end) {
  std::unique_lock lock(mutex_);
  take_progress();
  failure_ = blame({plugin_, finished_, unfinished_, is_exact_, board_->begun, board_->last_words,
                    std::move(end), stopped_, stopped_in_});
  is_reported = failure_->is_interruption;
  has_lost_calls = std::ranges::any_of(unfinished_, &Errand::is_call);
  end_time_ = Clock::now();
  std::deque<Errand>().swap(unfinished_);
  unseen_.clear();
  is_over_ = true;
  lock.unlock();
  is_over_.notify_all();
  board_->for_host.ring();
}

}  // namespace kerndock::backend::worker
