#pragma once

// The host's functions that follow a stream's work, and the thread that calls them.

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "base/deadline.hpp"
#include "base/fork.hpp"
#include "base/log.hpp"
#include "kerndock/error.hpp"
#include "memory/point.hpp"

namespace kerndock {

/// Any thread may use it. Its own thread waits for each callback's event and then calls it, so the
/// device is never held up, and neither is a thread of the driver's.
class Callbacks {
 public:
  struct Callback {
    std::function<void()> on_done;
    std::function<void(const Error&)> on_error;  ///< It may be empty.
    std::unique_ptr<backend::Event> event;
    memory::Point point;
    std::shared_ptr<const Log> log;
  };

  /// The first `count` that a stream was given.
  struct Prefix {
    std::shared_ptr<Callbacks> of;  ///< Null if it was given none.
    std::uint64_t count = 0;

    /// Whether they have run by then. One that asks doesn't wait for itself, or for those behind
    /// it.
    [[nodiscard]] bool wait(const Deadline& deadline) const;
    /// Throws the first failure among them, if no wait has yet.
    void report() const;
  };

  /// A stream's share in them, whose end waits for them. It starts the thread with the first.
  class Owner {
   public:
    /// If `follows_workers`, the host may interrupt the wait at the stream's end.
    explicit Owner(bool follows_workers) : follows_workers_(follows_workers) {}
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner();

    void add(Callback callback);
    [[nodiscard]] Prefix so_far() const;
    /// Those and any that they add.
    [[nodiscard]] Prefix all() const { return {callbacks_, UINT64_MAX}; }

   private:
    void wait_or_abandon() const;

    const bool follows_workers_;
    std::shared_ptr<Callbacks> callbacks_;
  };

 private:
  /// A forked child has neither the thread nor a sound lock, and leaves these to its parent.
  [[nodiscard]] bool is_inherited() const { return origin_.is_inherited(); }
  void serve(bool follows_workers);
  void call(const Callback& callback);
  void note_failure(const Log& log, std::string_view what);

  const Origin origin_{};
  const void* log_ = nullptr;
  std::thread thread_;
  /// Whether the host was interrupted as it waited for them at their stream's end. Any other
  /// interruption is for its other calls, and doesn't end a wait for work.
  std::atomic<bool> is_abandoned_{false};

  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::deque<std::unique_ptr<Callback>> waiting_;
  std::uint64_t added_ = 0;
  std::uint64_t finished_ = 0;
  bool is_closed_ = false;
  std::exception_ptr failure_;
  std::uint64_t before_failure_ = 0;  ///< How many came before the one that failed.
};

}  // namespace kerndock
