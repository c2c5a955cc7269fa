#include "graph/compiler/background.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>

#include "base/fork.hpp"
#include "base/interruption.hpp"
#include "base/thread.hpp"

namespace kerndock::graph {
namespace {

class Background {
 public:
  void add(const std::shared_ptr<BackgroundTask>& task, const void* owner) {
    const std::lock_guard lock(mutex_);
    if (is_exiting_) return;
    if (!std::exchange(minds_exit_, true)) std::ignore = std::atexit(end);
    if (!has_thread_) start_thread([this] { serve(); }).detach();
    has_thread_ = true;
    waiting_.emplace_back(task, owner);
  }

  void wait_for(const void* owner) {
    std::unique_lock lock(mutex_);
    if (!is_exiting_) has_finished_.wait(lock, [&] { return owner_ != owner; });
  }

  static void end() {
    Background& self = of_this_process<Background>();
    std::unique_lock lock(self.mutex_);
    self.is_exiting_ = true;
    if (const auto task = self.current_.lock()) task->is_abandoned = true;
    // Loading code waits for running kernels, which may never end.
    self.has_finished_.wait_for(lock, std::chrono::seconds(10),
                                [&] { return self.owner_ == nullptr; });
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    for (; !waiting_.empty() && !is_exiting_; has_finished_.notify_all()) {
      current_ = waiting_.front().first;
      std::shared_ptr<BackgroundTask> task = current_.lock();
      owner_ = waiting_.front().second;
      waiting_.pop_front();
      lock.unlock();
      if (task) {
        const WorkingForAnother working(task->is_abandoned);
        task->work();
      }
      task.reset();
      lock.lock();
      owner_ = nullptr;
    }
    has_thread_ = false;
  }

  std::mutex mutex_;
  std::condition_variable has_finished_;
  std::deque<std::pair<std::weak_ptr<BackgroundTask>, const void*>> waiting_;
  std::weak_ptr<BackgroundTask> current_;
  const void* owner_ = nullptr;  ///< Of that, while the thread has it.
  bool has_thread_ = false;
  bool minds_exit_ = false;
  bool is_exiting_ = false;
};

}  // namespace

void run_in_background(const std::shared_ptr<BackgroundTask>& task, const void* owner) {
  mind_the_main_threads_exit();
  of_this_process<Background>().add(task, owner);
}

// A thread's own objects end before any static one does.
void mind_the_main_threads_exit() {
  struct AtThreadsEnd {
    AtThreadsEnd() = default;
    AtThreadsEnd(const AtThreadsEnd&) = delete;
    AtThreadsEnd& operator=(const AtThreadsEnd&) = delete;
    ~AtThreadsEnd() { Background::end(); }
  };
  if (!is_main_thread()) return;
  thread_local const AtThreadsEnd ending;
}

void wait_for_background(const void* owner) { of_this_process<Background>().wait_for(owner); }

}  // namespace kerndock::graph
