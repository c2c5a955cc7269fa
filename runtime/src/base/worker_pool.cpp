#include "base/worker_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/system.hpp"

namespace kerndock {
namespace {

/// The tasks of one call of `run`.
class TaskBatch {
 public:
  TaskBatch(std::size_t count, const std::function<void(std::size_t)>& task)
      : count_(count), task_(task) {}

  /// Takes tasks until none are left.
  void work() {
    for (std::size_t index = 0; (index = next_++) < count_;) {
      try {
        task_(index);
      } catch (...) {
        next_ = count_;
        const std::lock_guard lock(mutex_);
        if (!failure_ || index < failed_index_) {
          failure_ = std::current_exception();
          failed_index_ = index;
        }
      }
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::size_t helpers = 0;  ///< Workers inside `work`. The pool's mutex guards it.

 private:
  std::size_t count_;
  const std::function<void(std::size_t)>& task_;
  std::atomic<std::size_t> next_{0};
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::size_t failed_index_ = 0;
};

}  // namespace

class WorkerPool::Workers {
 public:
  Workers() = default;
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
    while (threads_.size() < helpers) threads_.emplace_back([this] { serve(); });
    open_batches_.push_back(&batch);
    batch_posted_.notify_all();
    help(batch, lock);
    helper_left_.wait(lock, [&] { return batch.helpers == 0; });
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      batch_posted_.wait(lock, [&] { return stopping_ || !open_batches_.empty(); });
      if (stopping_) return;
      help(*open_batches_.front(), lock);
    }
  }

  void help(TaskBatch& batch, std::unique_lock<std::mutex>& lock) {
    ++batch.helpers;
    lock.unlock();
    batch.work();
    lock.lock();
    std::erase(open_batches_, &batch);
    if (--batch.helpers == 0) helper_left_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable batch_posted_;
  std::condition_variable helper_left_;
  std::vector<TaskBatch*> open_batches_;
  std::vector<std::thread> threads_;
  bool stopping_ = false;
};

WorkerPool::WorkerPool(std::size_t width)
    : width_(width), process_(process_id()), workers_(std::make_unique<Workers>()) {}

// A forked child has none of the threads, so it can neither join them nor count on their locks.
WorkerPool::~WorkerPool() {
  if (process_id() != process_) std::ignore = workers_.release();
}

void WorkerPool::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  TaskBatch batch(count, task);
  if (count > 1 && width_ > 1 && process_id() == process_) {
    workers_->share(batch, std::min(count, width_) - 1);
  } else {
    batch.work();
  }
  batch.rethrow();
}

}  // namespace kerndock
