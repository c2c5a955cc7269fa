#include "tools/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace kerndock::tools {
namespace {

constexpr double longest_round = 20'000;
constexpr double most_calls = 256;

std::uint64_t bytes_held(const SampleCall& call) {
  std::uint64_t bytes = 0;
  for (const Argument& argument : call.arguments) {
    if (argument.kind == Argument::Kind::device) bytes += argument.count * argument.type.size;
  }
  return bytes;
}

double calls_in_longest_round(double once) {
  return std::clamp(std::floor(longest_round / once), 1.0, most_calls);
}

}  // namespace

double device_time(Stream& stream, const std::function<void()>& work) {
  const Event start = stream.event();
  work();
  return std::chrono::duration<double, std::micro>(stream.event().since(start)).count();
}

std::int64_t bytes_moved(const Kernel& kernel, const SampleCall& call) {
  std::int64_t bytes = 0;
  for (const ParameterInfo& parameter : kernel.parameters()) {
    for (const Argument& argument : call.arguments) {
      if (argument.name != parameter.name || argument.kind != Argument::Kind::device) continue;
      bytes += argument.count * argument.type.size * (parameter.role == Role::inout ? 2 : 1);
    }
  }
  return bytes;
}

Rotation::Rotation(const Runtime& runtime, Stream stream, const Kernel& kernel,
                   const Launch& launch, const std::function<SampleCall()>& make)
    : stream_(std::move(stream)), launch_(launch), sets_{make()} {
  for (const AnyBuffer& changed : first().changed) {
    stream_.copy(changed, fresh_.emplace_back(stream_.allocate(changed.type(), changed.shape())));
  }
  const double once = time_once(kernel);
  const MemoryStats memory = runtime.memory();
  const auto room =
      static_cast<double>(memory.limit != 0 ? memory.limit - memory.used : memory.device_free);
  const auto bytes = static_cast<double>(std::max<std::uint64_t>(bytes_held(first()), 1));
  const double needed =
      std::ceil(2 * static_cast<double>(runtime.describe_device().cache_bytes) / bytes);
  const double sets = std::min({needed, calls_in_longest_round(once), room / 2 / bytes});
  while (static_cast<double>(sets_.size() + 1) <= sets) sets_.push_back(make());
  outgrows_cache_ = static_cast<double>(sets_.size()) >= needed;
}

void Rotation::dispatch(const Kernel& kernel, int calls) {
  for (int i = 0; i < calls; ++i) {
    stream_.dispatch_list(kernel, launch_, sets_[i % sets_.size()].arguments);
  }
}

void Rotation::refresh(std::size_t sets) {
  for (const SampleCall& set : std::span(sets_).first(std::min(sets, sets_.size()))) {
    for (std::size_t i = 0; i < fresh_.size(); ++i) stream_.copy(fresh_[i], set.changed[i]);
  }
}

/// The first call loads the code.
double Rotation::time_once(const Kernel& kernel) {
  double time = 0;
  for (int i = 0; i < 2; ++i) {
    refresh(1);
    time = device_time(stream_, [&] { dispatch(kernel, 1); });
  }
  return std::max(time, 0.001);
}

// It is replayed, so that a short kernel doesn't wait for the host.
Rotation::Round Rotation::record(const Kernel& kernel, double wanted) {
  const double once = time_once(kernel);
  const auto sets = static_cast<double>(size());
  const double turns = fresh_.empty() ? std::clamp(std::ceil(wanted / once / sets), 1.0,
                                                   std::floor(most_calls / sets))
                                      : 1;
  const auto calls = static_cast<int>(std::min(turns * sets, calls_in_longest_round(once)));
  Round round{stream_.record_in_order([&] { dispatch(kernel, calls); }), calls};
  time(round);  // The device takes longer over a graph that is new.
  return round;
}

double Rotation::time(const Round& round) {
  refresh(round.calls);
  return device_time(stream_, [&] { stream_.replay(round.graph); }) / round.calls;
}

}  // namespace kerndock::tools
