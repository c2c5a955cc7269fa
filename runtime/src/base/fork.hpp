#pragma once

// Living through a fork, after which only the thread that forked is left.

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace kerndock {

namespace detail {
extern std::atomic<std::uint32_t> fork_depth;
}

/// How many forks lie between this process and the one that loaded Kerndock.
inline std::uint32_t fork_depth() noexcept {
  return detail::fork_depth.load(std::memory_order_relaxed);
}

/// The process that made it.
class Origin {
 public:
  /// Whether this process is a forked child of that one.
  [[nodiscard]] bool is_inherited() const noexcept { return depth_ != fork_depth(); }

 private:
  std::uint32_t depth_ = fork_depth();
};

/// Has `handler` run in every child that this process forks from now on.
void on_fork(void (*handler)());

/// Throws, to say that a thread which was lost in a fork has left something half done.
[[noreturn]] void refuse_abandoned();

/// A mutex that knows when its holder was lost in a fork.
class ForkSafeMutex {
 public:
  /// Throws where it would wait for ever.
  void lock() {
    if (!lock_unless_abandoned()) refuse_abandoned();
  }
  /// For callers that can't throw. If it returns false, they must leave the guarded data alone.
  [[nodiscard]] bool lock_unless_abandoned() noexcept { return try_lock() || wait_and_lock(); }

  [[nodiscard]] bool try_lock() noexcept {
    std::uint32_t free = 0;
    return word_.compare_exchange_strong(free, held_here(), std::memory_order_acquire);
  }
  void unlock() noexcept {
    if ((word_.exchange(0) & has_waiters) != 0) word_.notify_one();
  }

 private:
  static constexpr std::uint32_t has_waiters = 1;
  static std::uint32_t held_here() noexcept { return (fork_depth() + 1) << 1; }

  bool wait_and_lock() noexcept;

  std::atomic<std::uint32_t> word_{0};  ///< 0 when it is free.
};

/// One `T` for each process. A forked child makes its own, and never touches its parent's, whose
/// threads and locks it has lost. Any thread may use it.
template <class T>
class PerProcess {
 public:
  constexpr PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;

  ~PerProcess() {
    if (is_of_this_process(made_)) std::unique_ptr<Made>(made_.load()).reset();
  }

  /// Makes it from `arguments`, on its first use.
  template <class... Arguments>
  T& get(const Arguments&... arguments) {
    Made* known = made_;
    if (is_of_this_process(known)) return known->value;
    auto fresh = std::make_unique<Made>(arguments...);
    return made_.compare_exchange_strong(known, fresh.get()) ? fresh.release()->value
                                                             : known->value;
  }

 private:
  struct Made {
    template <class... Arguments>
    explicit Made(const Arguments&... arguments) : value(arguments...) {}

    Origin origin;
    T value;
  };

  static bool is_of_this_process(const Made* made) {
    return made != nullptr && !made->origin.is_inherited();
  }

  std::atomic<Made*> made_{nullptr};
};

/// For what only this process may destroy: a forked child that drops the last share leaves it be.
template <class T, class... Arguments>
std::shared_ptr<T> make_for_this_process(Arguments&&... arguments) {
  return {std::make_unique<T>(std::forward<Arguments>(arguments)...).release(),
          [origin = Origin()](T* made) {
            if (!origin.is_inherited()) std::unique_ptr<T>(made).reset();
          }};
}

/// This process's one `T`. It is never destroyed, so a static object may use it to the very end.
template <class T>
T& of_this_process() {
  static PerProcess<T>& kept = *std::make_unique<PerProcess<T>>().release();
  return kept.get();
}

}  // namespace kerndock
