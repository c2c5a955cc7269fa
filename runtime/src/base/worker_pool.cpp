#include "base/worker_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <vector>

#include "base/fork.hpp"
#include "base/interruption.hpp"
#include "base/thread.hpp"
#include "kerndock/error.hpp"

namespace kerndock {
namespace {

/// The tasks of one call of `run`.
class TaskBatch {
 public:
  TaskBatch(std::size_t count, const std::function<void(std::size_t)>& task)
      : count_(count), task_(task) {}

  /// Takes tasks until none are left.
  void work() {
    for (std::size_t index = 0; (index = next_++) < count_;) attempt(index, task_);
  }

  void look_for_interruption() {
    if (!interrupted) attempt(0, [](std::size_t /*index*/) { check_interruption(); });
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::atomic<bool> interrupted{false};
  // The pool's mutex guards these.
  std::size_t helpers = 0;  ///< Workers inside `work`.
  std::size_t most_helpers = 0;

 private:
  template <class Task>
  void attempt(std::size_t index, const Task& task) {
    try {
      task(index);
    } catch (const Error& error) {
      note_failure(index, error.code() == Code::interrupted);
    } catch (...) {
      note_failure(index, false);
    }
  }

  void note_failure(std::size_t index, bool is_interruption) {
    next_ = count_;
    const std::lock_guard lock(mutex_);
    if (interrupted || (failure_ && !is_interruption && failed_index_ < index)) return;
    failure_ = std::current_exception();
    failed_index_ = index;
    interrupted = is_interruption;
  }

  std::size_t count_;
  const std::function<void(std::size_t)>& task_;
  std::atomic<std::size_t> next_{0};
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::size_t failed_index_ = 0;
};

/// Where and how a thread is scheduled. A new one would take these from whichever call came first,
/// which may be on an audio thread that has one core and a real-time priority.
struct Placement {
  static Placement of_this_thread() {
    Placement own;
    ::sched_getaffinity(0, sizeof own.cores, &own.cores);
    ::pthread_getschedparam(::pthread_self(), &own.policy, &own.priority);
    return own;
  }

  /// Where the system refuses, the thread stays as it is.
  void give_to(std::thread& thread) const {
    ::pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
    ::pthread_setschedparam(thread.native_handle(), policy, &priority);
  }

  bool operator==(const Placement& other) const {
    return CPU_EQUAL(&cores, &other.cores) && policy == other.policy &&
           priority.sched_priority == other.priority.sched_priority;
  }

  cpu_set_t cores{};
  int policy = SCHED_OTHER;
  sched_param priority{};
};

}  // namespace

class WorkerPool::Workers {
 public:
  static std::shared_ptr<Workers> at(const Placement& placement) {
    struct All {
      std::mutex mutex;
      std::vector<std::pair<Placement, std::weak_ptr<Workers>>> known;
    };
    All& all = of_this_process<All>();
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.known, [](const auto& each) { return each.second.expired(); });
    for (const auto& [its, known] : all.known) {
      if (auto workers = its == placement ? known.lock() : nullptr) return workers;
    }
    // A forked child has none of the threads, so it can neither join them nor count on their locks.
    std::shared_ptr<Workers> workers = make_for_this_process<Workers>(placement);
    all.known.emplace_back(placement, workers);
    return workers;
  }

  explicit Workers(const Placement& placement) : placement_(placement) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    lock.unlock();
    batch_posted_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Works on `batch` along with as many as `helpers` others, until it is done.
  void share(TaskBatch& batch, std::size_t helpers) {
    std::unique_lock lock(mutex_);
    start_threads(helpers);
    batch.most_helpers = helpers + 1;
    open_batches_.push_back(&batch);
    batch_posted_.notify_all();
    help(batch, lock);
    while (!helper_left_.wait_for(lock, interruption_period, [&] { return batch.helpers == 0; })) {
      lock.unlock();
      batch.look_for_interruption();
      lock.lock();
    }
  }

 private:
  void start_threads(std::size_t count) {
    try {
      while (threads_.size() < count) {
        placement_.give_to(threads_.emplace_back(start_thread([this] { serve(); })));
      }
    } catch (const std::system_error&) {
      // The process may have no more, so those that there are do the work.
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      batch_posted_.wait(lock, [&] { return stopping_ || !open_batches_.empty(); });
      if (stopping_) return;
      TaskBatch& batch = *open_batches_.front();
      const WorkingForAnother working(batch.interrupted);
      help(batch, lock);
    }
  }

  void help(TaskBatch& batch, std::unique_lock<std::mutex>& lock) {
    if (++batch.helpers == batch.most_helpers) std::erase(open_batches_, &batch);
    lock.unlock();
    batch.work();
    lock.lock();
    std::erase(open_batches_, &batch);
    if (--batch.helpers == 0) helper_left_.notify_all();
  }

  const Placement placement_;
  std::mutex mutex_;
  std::condition_variable batch_posted_;
  std::condition_variable helper_left_;
  std::vector<TaskBatch*> open_batches_;
  std::vector<std::thread> threads_;
  bool stopping_ = false;
};

WorkerPool::WorkerPool(std::size_t width)
    : width_(width), workers_(Workers::at(Placement::of_this_thread())) {}

void WorkerPool::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  TaskBatch batch(count, task);
  if (count > 1 && width_ > 1 && !origin_.is_inherited()) {
    workers_->share(batch, std::min(count, width_) - 1);
  } else {
    batch.work();
  }
  batch.rethrow();
}

}  // namespace kerndock
