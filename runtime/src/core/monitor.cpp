#include "core/monitor.hpp"

#include <utility>

#include "backend/profiler_range.hpp"
#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "base/system.hpp"

namespace kerndock {

std::unique_ptr<Monitor> Monitor::make(const Config& config) {
  const bool is_wanted = config.stats || config.synchronous || !config.trace_file.empty() ||
                         backend::ProfilerRange::is_wanted();
  return is_wanted ? std::make_unique<Monitor>(config) : nullptr;
}

Monitor::Monitor(const Config& config)
    : is_timing_(config.stats || !config.trace_file.empty()), is_synchronous_(config.synchronous) {
  if (config.trace_file.empty()) return;
  const fs::path path = for_this_process(config.trace_file);
  make_folder(fs::absolute(path).parent_path());
  trace_.open(path);
  if (!trace_) fail_io("write", path);
  trace_ << "{\"traceEvents\":[";
  flush_trace();
}

Monitor::~Monitor() {
  try {
    settle(0);
  } catch (const Error&) {
    // The device has faulted, so the last calls have no times.
  }
  flush_trace();
}

void Monitor::observe(const std::string& name, memory::Timeline& timeline,
                      const std::function<void()>& work) {
  const backend::ProfilerRange range(name);
  const std::uint64_t number = ++calls_;
  if (timeline.is_captured()) return work();
  try {
    is_timing_ ? time(name, timeline, work) : work();
    if (is_synchronous_) timeline.synchronize();
  } catch (const Error& error) {
    if (error.code() != Code::device_fault || !is_synchronous_ || has_blamed_.exchange(true)) throw;
    fail(error.code(), "{}, in this runtime's dispatch number {}: {}", name, number, error.what());
  }
}

void Monitor::time(const std::string& name, memory::Timeline& timeline,
                   const std::function<void()>& work) {
  backend::Device& device = timeline.device();
  backend::Queue& queue = timeline.queue();
  std::shared_ptr<backend::Event> start = queue.timed_event();
  const Clock::time_point began = Clock::now();
  work();
  const Clock::time_point returned = Clock::now();
  std::shared_ptr<backend::Event> end = queue.timed_event();

  const std::lock_guard lock(mutex_);
  if (trace_.is_open() && !anchors_.contains(device.info().name)) {
    const std::shared_ptr<backend::Event> now = device.make_queue(0)->timed_event();
    now->wait();
    anchors_[device.info().name] = {now, Clock::now() - born_};
  }
  const int stream = streams_.try_emplace(&queue, streams_.size() + 1).first->second;
  pending_.push_back(
      {name, device.info().name, stream, began, returned, std::move(start), std::move(end)});
  settle(10'000);
}

void Monitor::settle(std::size_t left) {
  for (; !pending_.empty() && (pending_.size() > left || pending_.front().end->is_reached());
       pending_.pop_front()) {
    const Timed& call = pending_.front();
    call.end->wait();
    const std::chrono::duration<double, std::milli> device_time(
        call.end->milliseconds_since(*call.start));
    KernelStats& total = totals_.try_emplace(call.name, KernelStats{call.name}).first->second;
    ++total.calls;
    total.host_time += call.returned - call.began;
    total.device_time += device_time;
    if (trace_.is_open()) trace(call, device_time);
  }
}

void Monitor::trace(const Timed& call, Microseconds device_time) {
  Anchor& anchor = anchors_.at(call.device);
  const std::chrono::duration<double, std::milli> offset(
      call.start->milliseconds_since(*anchor.event));
  const Microseconds start = anchor.time + offset;
  // A device gives its times as floats, which are coarse far from the anchor.
  if (offset > std::chrono::seconds(1)) anchor = {call.start, start};
  trace_ << text(
      R"({}{{"name":"{}","cat":"{}","ph":"X","ts":{:.3f},"dur":{:.3f},"pid":{},"tid":{},"args":{{"queued_at_us":{:.3f},"host_us":{:.3f}}}}})",
      traced_ == 0 ? "\n" : ",\n", call.name, call.device, start.count(), device_time.count(),
      process_id(), call.stream, Microseconds(call.began - born_).count(),
      Microseconds(call.returned - call.began).count());
  if (++traced_ % 16 == 0) flush_trace();
}

// The end is written each time, and then written over, so that the file is whole after a crash.
void Monitor::flush_trace() {
  if (!trace_.is_open()) return;
  constexpr std::string_view end = "\n]}\n";
  (trace_ << end).flush().seekp(-std::ssize(end), std::ios::cur);
}

std::vector<KernelStats> Monitor::stats() {
  const std::lock_guard lock(mutex_);
  settle(0);
  flush_trace();
  std::vector<KernelStats> all;
  for (const auto& [name, total] : totals_) all.push_back(total);
  return all;
}

}  // namespace kerndock
