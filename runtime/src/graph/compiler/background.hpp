#pragma once

// The process's one thread for work that nobody waits for. It runs only while there is some.

#include <atomic>
#include <functional>
#include <memory>

namespace kerndock::graph {

struct BackgroundTask {
  /// It must not throw. To it, being abandoned is an interruption.
  std::function<void()> work;
  std::atomic<bool> is_abandoned{false};
};

/// The task is never begun if nobody else has a share in it by then. A process that exits abandons
/// the one under way, and waits for it. Throws `std::system_error` if there can be no thread.
void run_in_background(const std::shared_ptr<BackgroundTask>& task, const void* owner);

/// Called on the main thread, it puts that wait before all else that the thread's `exit` does.
/// Otherwise it follows the ends of any libraries that a task was the first to use.
void mind_the_main_threads_exit();

/// Returns once no task of `owner` is under way, nor held by the thread.
void wait_for_background(const void* owner);

}  // namespace kerndock::graph
