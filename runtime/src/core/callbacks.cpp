#include "core/callbacks.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/callback.hpp"
#include "base/fail.hpp"
#include "base/interruption.hpp"
#include "base/thread.hpp"

namespace kerndock {
namespace {

/// Those of all the process's streams.
struct UnfinishedCallbacks {
  std::atomic<std::int64_t> count{0};
};

std::atomic<std::int64_t>& unfinished_callbacks() {
  return of_this_process<UnfinishedCallbacks>().count;
}

thread_local constinit bool serves_callbacks = false;

/// A callback may hold the last copy of its stream, and must not end that while static objects go.
/// The wait has a limit, since a hung device may be why the host is leaving.
void wait_for_callbacks_at_exit() {
  if (serves_callbacks) return;
  for (int waited = 0; waited < 5000 && unfinished_callbacks() != 0; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (unfinished_callbacks() == 0) return;
  std::fputs("kerndock: warning: the process is ending with a stream's callback unfinished\n",
             stderr);
}

std::string message_of_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception of an unknown type";
  }
}

void wait_for_work(const memory::Point& point, const std::atomic<bool>& is_abandoned) {
  const WorkingForAnother until(is_abandoned);
  point.wait();
}

}  // namespace

bool Callbacks::Prefix::wait(const Deadline& deadline) const {
  if (!of || of->is_inherited() || InCallback::is_by(of.get())) return true;
  return deadline.wait([&](Deadline::Seconds left) {
    const auto have_run = [&] { return of->finished_ >= std::min(count, of->added_); };
    std::unique_lock lock(of->mutex_);
    if (have_run() || left == Deadline::Seconds::zero()) return have_run();
    InCallback::forbid("wait for a stream's callbacks", of->log_);
    return of->has_changed_.wait_for(lock, left, have_run);
  });
}

void Callbacks::Prefix::report() const {
  if (!of || of->is_inherited() || InCallback::is_by(of.get())) return;
  const std::lock_guard lock(of->mutex_);
  if (of->failure_ && of->before_failure_ < count) {
    std::rethrow_exception(std::exchange(of->failure_, {}));
  }
}

Callbacks::Owner::~Owner() {
  if (!callbacks_ || callbacks_->is_inherited()) return;
  Callbacks& all = *callbacks_;
  std::unique_lock lock(all.mutex_);
  all.is_closed_ = true;
  all.has_changed_.notify_all();
  lock.unlock();
  if (InCallback::is_by(&all)) {
    all.thread_.detach();
  } else {
    if (follows_workers_) wait_or_abandon();
    all.thread_.join();
  }
  // It has been logged. To drop it runs the host's code, which needs the lock to be free.
  lock.lock();
  const std::exception_ptr failure = std::exchange(all.failure_, {});
  lock.unlock();
}

void Callbacks::Owner::wait_or_abandon() const try {
  std::ignore = all().wait(Deadline());
} catch (const Error& error) {
  // Any other is a refusal to wait inside a log sink, and leaves the waiting to the join.
  callbacks_->is_abandoned_ = error.code() == Code::interrupted;
}

void Callbacks::Owner::add(Callback callback) {
  if (!callbacks_ || callbacks_->is_inherited()) {
    [[maybe_unused]] static const int registered = std::atexit(wait_for_callbacks_at_exit);
    const auto fresh = std::make_shared<Callbacks>();
    fresh->log_ = callback.log.get();
    try {
      fresh->thread_ = start_thread([fresh, follows = follows_workers_] { fresh->serve(follows); });
    } catch (const std::system_error& error) {
      fail(Code::out_of_memory, "can't start a thread for the stream's callbacks: {}",
           error.what());
    }
    callbacks_ = fresh;
  }
  auto kept = std::make_unique<Callback>(std::move(callback));
  const std::lock_guard lock(callbacks_->mutex_);
  callbacks_->waiting_.push_back(std::move(kept));
  ++callbacks_->added_;
  ++unfinished_callbacks();
  callbacks_->has_changed_.notify_all();
}

Callbacks::Prefix Callbacks::Owner::so_far() const {
  if (!callbacks_ || callbacks_->is_inherited()) return {};
  const std::lock_guard lock(callbacks_->mutex_);
  return {callbacks_, callbacks_->added_};
}

void Callbacks::serve(bool follows_workers) {
  serves_callbacks = true;
  const InCallback inside(this);
  std::unique_lock lock(mutex_);
  for (;;) {
    has_changed_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    std::unique_ptr<Callback> next = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    call(*next);
    {
      // What it holds goes before a wait returns. A pinned buffer or a stream waits for its work.
      std::optional<WorkingForAnother> until;
      if (follows_workers) until.emplace(is_abandoned_);
      next.reset();
    }
    if (is_inherited()) return;  // It forked, and this is the child.
    lock.lock();
    ++finished_;
    --unfinished_callbacks();
    has_changed_.notify_all();
  }
}

void Callbacks::call(const Callback& callback) {
  std::string_view what = "a stream's callback was not run";
  try {
    try {
      wait_for_work(callback.point, is_abandoned_);
      callback.event->report_loss();
    } catch (const Error& error) {
      if (!callback.on_error) throw;
      what = "a stream's on_error failed";
      return callback.on_error(error);
    }
    what = "a stream's callback failed";
    callback.on_done();
  } catch (...) {
    note_failure(*callback.log, what);
  }
}

void Callbacks::note_failure(const Log& log, std::string_view what) {
  try {
    log.write(LogLevel::error, text("{}: {}", what, message_of_current_exception()));
  } catch (...) {
    // The failure to report is the callback's, and not the sink's.
  }
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  failure_ = std::current_exception();
  before_failure_ = finished_;
}

}  // namespace kerndock
