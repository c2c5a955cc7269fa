#include "tuning/compile_ahead.hpp"

#include <utility>

#include "base/interruption.hpp"
#include "base/log.hpp"
#include "base/thread.hpp"

namespace kerndock::tuning {

CompileAhead::CompileAhead(Search& search, std::deque<std::size_t> first, Compile compile,
                           std::size_t threads)
    : search_(search),
      first_(std::move(first)),
      compile_(std::move(compile)),
      most_under_way_(threads + 1) {
  try {
    while (threads_.size() < threads) threads_.push_back(start_thread([this] { work(); }));
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
  }
}

CompileAhead::~CompileAhead() {
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
  lock.unlock();
  for (std::thread& thread : threads_) thread.join();
}

std::optional<std::size_t> CompileAhead::take(std::unique_lock<std::mutex>& lock) {
  changed_.wait(lock, [&] { return is_stopped_ || under_way_ < most_under_way_; });
  if (is_stopped_) return std::nullopt;
  if (first_.empty()) return search_.next();
  const std::size_t candidate = first_.front();
  first_.pop_front();
  return candidate;
}

void CompileAhead::work() {
  const WorkingForAnother for_the_search(is_stopped_);
  std::unique_lock lock(mutex_);
  while (const std::optional<std::size_t> candidate = take(lock)) {
    ++under_way_;
    ++compiling_;
    lock.unlock();
    Compiled compiled{*candidate};
    try {
      // Each would only repeat what the default's compile has said.
      std::vector<LogDiversion::Message> unheard;
      const LogDiversion diversion(unheard);
      compiled.entrant = compile_(*candidate);
    } catch (...) {
      compiled.failure = std::current_exception();
    }
    lock.lock();
    --compiling_;
    ready_.push_back(std::move(compiled));
    changed_.notify_all();
  }
  has_no_more_ = true;
  changed_.notify_all();
}

std::optional<CompileAhead::Compiled> CompileAhead::next(
    std::chrono::steady_clock::time_point deadline) {
  while (std::chrono::steady_clock::now() < deadline) {
    check_interruption();
    std::unique_lock lock(mutex_);
    const auto is_over = [&] { return has_no_more_ && compiling_ == 0; };
    if (!changed_.wait_for(lock, interruption_period,
                           [&] { return !ready_.empty() || is_over(); })) {
      continue;
    }
    if (ready_.empty()) break;
    Compiled compiled = std::move(ready_.front());
    ready_.pop_front();
    return compiled;
  }
  return std::nullopt;
}

void CompileAhead::tell(std::size_t candidate, std::optional<double> time) {
  const std::lock_guard lock(mutex_);
  search_.tell(candidate, time);
  --under_way_;
  changed_.notify_all();
}

}  // namespace kerndock::tuning
