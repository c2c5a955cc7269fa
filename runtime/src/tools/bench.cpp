#include "tools/bench.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "kerndock/runtime.hpp"
#include "tools/timing.hpp"

namespace kerndock::tools {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

constexpr int rounds = 9;
constexpr double round_microseconds = 20'000;

template <class Sample>
double median_of(const Sample& sample) {
  std::array<double, rounds> samples{};
  std::generate(samples.begin(), samples.end(), sample);
  std::sort(samples.begin(), samples.end());
  return samples[rounds / 2];
}

double copy_rate(Stream& stream, const DeviceReport& device, const MemoryStats& memory) {
  const std::uint64_t room = memory.limit != 0 ? memory.limit - memory.used : memory.device_free;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(device.uses_host_memory ? 64 << 20 : 1 << 30, room / 4);
  const Buffer<std::uint8_t> source = stream.allocate<std::uint8_t>(bytes);
  const Buffer<std::uint8_t> target = stream.allocate<std::uint8_t>(bytes);
  stream.fill(source, 1);
  const double time =
      median_of([&] { return device_time(stream, [&] { stream.copy(source, target); }); });
  return 2 * static_cast<double>(bytes) / time / 1000;
}

}  // namespace

BenchReport bench_kernel(const Config& config, const RunOptions& options) {
  const Runtime runtime(config);
  const DeviceReport device = runtime.describe_device();
  const Kernel kernel = find_kernel(runtime, options);
  const CommandLineCall typed = read_call(kernel, options);
  Stream stream = runtime.stream();
  set_globals(runtime, stream, kernel, options);
  Rotation rotation(runtime, stream, kernel, options.launch, [&] {
    return typed.pass_to([&](std::span<const Argument> given) {
      return stream.sample_call(kernel, options.launch, given);
    });
  });
  const Rotation::Round round = rotation.record(kernel, round_microseconds);
  BenchReport report{.kernel = kernel.name(),
                     .device = device.name,
                     .model = device.model,
                     .calls = std::int64_t{rounds} * round.calls,
                     .device_microseconds = median_of([&] { return rotation.time(round); }),
                     .host_microseconds = {},
                     .bytes = bytes_moved(kernel, rotation.first()),
                     .buffer_sets = static_cast<std::int64_t>(rotation.size()),
                     .outgrows_cache = rotation.outgrows_cache()};
  if (device.asynchronous) {
    report.host_microseconds = median_of([&] {
      stream.synchronize();
      const auto start = std::chrono::steady_clock::now();
      rotation.dispatch(kernel, round.calls);
      return Microseconds(std::chrono::steady_clock::now() - start).count() / round.calls;
    });
  }
  report.copy_gigabytes_per_second = copy_rate(stream, device, runtime.memory());
  return report;
}

}  // namespace kerndock::tools
