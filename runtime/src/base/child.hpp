#pragma once

// A process for work that may crash or hang: starting it, ending it, and learning how it ended.

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/spawn.hpp"

namespace kerndock {

/// Ends another thread's `Child::await_end`, now or the next time.
class Wakeup {
 public:
  Wakeup();
  void raise() const noexcept;

 private:
  friend class Child;

  Descriptor counter_;
};

/// It is killed when this object goes, and when the thread that made it does.
class Child {
 public:
  /// A forked copy of this process, whose `work` writes its results to the descriptor. Only this
  /// thread is copied, so no other may be holding a lock. What the child prints is dropped. This
  /// takes over SIGCHLD, so it is only for Kerndock's own command.
  explicit Child(const std::function<void(const Descriptor&)>& work);
  /// Another program, which calls `attend` first. This changes nothing about the process. `link` is
  /// the child's end of a socket, and `ours` must outlive this object.
  Child(const fs::path& program, std::span<const std::string> environment, Descriptor link,
        const Descriptor& ours);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] int id() const { return id_; }

  struct End {
    std::string written;
    bool timed_out = false;
    int signal = 0;  ///< The one that ended it, if that is known.
    /// Such as `Killed`. Empty if a copy returned, or the host took its status.
    std::string cause;
  };
  /// For a copy: collects what it writes, until it ends. Throws if it is interrupted.
  End wait();
  /// For a program: whether it has ended, by the time of `limit` or a wakeup.
  bool await_end(const Wakeup& wakeup, std::optional<std::chrono::milliseconds> limit);
  /// Kills it, unless it has ended, and waits until it has gone. What a program has started goes
  /// too.
  End end();

  // These are for the child.

  /// Returns a program's link, or nothing if no `Child` started it. From then on it ends with its
  /// parent, as does whatever it starts.
  static std::optional<Descriptor> attend(std::span<char* const> arguments);
  /// Ends it in that many seconds, unless this is called again. 0 means never.
  static void limit_time(unsigned seconds);
  /// Has it call `handler` and end, if it crashes. `address` is null unless that was at fault.
  static void on_crash(std::function<void(const char* cause, const void* address)> handler);
  /// Ends it now, with what it has printed written out and nothing destroyed.
  [[noreturn]] static void leave();

 private:
  /// Until it is reaped, no other process can have its id.
  [[nodiscard]] bool has_ended() const;
  void reap();

  Descriptor results_;
  const Descriptor* link_ = nullptr;
  int id_ = 0;
  bool has_gone_ = false;
  std::optional<int> status_;
};

}  // namespace kerndock
