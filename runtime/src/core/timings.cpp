#include "core/timings.hpp"

#include <atomic>
#include <utility>

#include "base/deadline.hpp"
#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "base/system.hpp"
#include "base/thread.hpp"

namespace kerndock {
namespace {

constexpr std::size_t most_pending = 10'000;
constexpr std::size_t most_unwritten = 4096;
constexpr std::chrono::milliseconds flush_period{200};

// Runtimes that share a trace must agree on these two.
std::chrono::steady_clock::time_point start_of_traces() {
  static const auto start = std::chrono::steady_clock::now();
  return start;
}

int next_track() {
  static constinit std::atomic<int> tracks{0};
  return ++tracks;
}

}  // namespace

Timings::Timings(const fs::path& trace, const fs::path& base, const Log& log) : log_(log) {
  if (trace.empty()) return;
  start_of_traces();
  trace_.emplace(base / for_this_process(trace),
                 GrowingFile::Frame{"{\"traceEvents\":[\n", ",\n", "\n]}\n"});
  flusher_ = start_thread([this] { flush_now_and_then(); });
}

Timings::~Timings() {
  std::unique_lock lock(mutex_);
  is_ending_ = true;
  has_news_.notify_one();
  try {
    const Deadline for_workers(std::chrono::seconds(2));
    for (const Timed& call : pending_) {
      if (!call.may_never_end) call.end->wait();
      std::ignore = for_workers.poll([&] { return call.end->is_reached(); });
    }
    settle_all();
  } catch (const Error&) {
    // The device has faulted, so the last calls have no times.
  }
  flush_trace();
  try {
    warn_of_losses(lock);
  } catch (const std::exception&) {
    // The host's sink threw, and there is no caller to tell.
  }
  if (flusher_.joinable()) flusher_.join();
}

void Timings::time(const std::string& name, memory::Timeline& timeline,
                   const std::function<void()>& work) {
  backend::Device& device = timeline.device();
  backend::Queue& queue = timeline.queue();
  std::shared_ptr<backend::Event> start = queue.timed_event();
  const Clock::time_point began = Clock::now();
  work();
  const Clock::time_point returned = Clock::now();
  const std::shared_ptr<backend::Event> end = queue.timed_event();

  std::unique_lock lock(mutex_);
  if (trace_ && !anchors_.contains(device.info().name)) {
    const std::shared_ptr<backend::Event> now = device.make_queue(0)->timed_event();
    now->wait();
    anchors_[device.info().name] = {now, Clock::now() - start_of_traces()};
  }
  int& stream = streams_[&queue];
  if (stream == 0) stream = next_track();
  if (pending_.empty() && unwritten_.empty()) has_news_.notify_one();
  pending_.push_back({name, device.info().name, stream, began, returned, std::move(start), end,
                      device.info().can.isolates});
  settle_oldest();
  const bool is_full = pending_.size() > most_pending;
  warn_of_losses(lock);
  if (!is_full) return;
  // The oldest may be another stream's, which hangs.
  end->wait();
  lock.lock();
  settle_all();
}

void Timings::settle_oldest() {
  for (; !pending_.empty() && pending_.front().end->is_reached(); pending_.pop_front()) {
    take_in(pending_.front());
  }
}

void Timings::settle_all() {
  for (std::size_t left = pending_.size(); left != 0; --left, pending_.pop_front()) {
    Timed& call = pending_.front();
    call.end->is_reached() ? take_in(call) : pending_.push_back(std::move(call));
  }
}

void Timings::take_in(const Timed& call) {
  const std::chrono::duration<double, std::milli> device_time(
      call.end->milliseconds_since(*call.start));
  KernelStats& total = totals_.try_emplace(call.name, KernelStats{call.name}).first->second;
  ++total.calls;
  total.host_time += call.returned - call.began;
  total.device_time += device_time;
  if (trace_) add_to_trace(call, device_time);
}

void Timings::add_to_trace(const Timed& call, Microseconds device_time) {
  Anchor& anchor = anchors_.at(call.device);
  const std::chrono::duration<double, std::milli> offset(
      call.start->milliseconds_since(*anchor.event));
  const Microseconds start = anchor.time + offset;
  // A device gives its times as floats, which are coarse far from the anchor.
  if (offset > std::chrono::seconds(1)) anchor = {call.start, start};
  unwritten_ += text(
      R"({}{{"name":"{}","cat":"{}","ph":"X","ts":{:.3f},"dur":{:.3f},"pid":{},"tid":{},"args":{{"queued_at_us":{:.3f},"host_us":{:.3f}}}}})",
      unwritten_.empty() ? "" : ",\n", call.name, call.device, start.count(), device_time.count(),
      process_id(), call.stream, Microseconds(call.began - start_of_traces()).count(),
      Microseconds(call.returned - call.began).count());
  if (unwritten_.size() > most_unwritten) flush_trace();
}

void Timings::flush_trace() {
  if (!trace_ || unwritten_.empty()) return;
  try {
    trace_->add(std::exchange(unwritten_, {}));
    is_failing_ = false;
  } catch (const Error& error) {
    if (!std::exchange(is_failing_, true)) loss_ = error.what();
  }
}

void Timings::warn_of_losses(std::unique_lock<std::mutex>& lock) {
  const std::string loss = std::exchange(loss_, {});
  lock.unlock();
  if (!loss.empty()) log_.warn("the trace is missing some calls: {}", loss);
}

void Timings::flush_now_and_then() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_news_.wait(lock, [&] { return is_ending_ || !pending_.empty() || !unwritten_.empty(); });
    if (has_news_.wait_for(lock, flush_period, [&] { return is_ending_; })) return;
    try {
      settle_oldest();
    } catch (const Error&) {
      pending_.clear();  // The device has faulted, which its next user hears.
    }
    flush_trace();
  }
}

std::vector<KernelStats> Timings::stats() {
  std::unique_lock lock(mutex_);
  const std::deque<Timed> so_far = pending_;
  lock.unlock();  // Or each dispatch would wait too.
  for (const Timed& call : so_far) call.end->wait();
  lock.lock();
  settle_all();
  flush_trace();
  std::vector<KernelStats> all;
  for (const auto& [name, total] : totals_) all.push_back(total);
  warn_of_losses(lock);
  return all;
}

}  // namespace kerndock
