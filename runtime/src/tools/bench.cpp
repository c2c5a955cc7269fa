#include "tools/bench.hpp"

#include <algorithm>
#include <chrono>
#include <deque>

#include "base/fail.hpp"
#include "kerndock/runtime.hpp"
#include "tools/check/values.hpp"

namespace kerndock::tools {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

constexpr int rounds = 9;

template <class Sample>
double median_of(const Sample& sample) {
  std::array<double, rounds> samples{};
  std::generate(samples.begin(), samples.end(), sample);
  std::sort(samples.begin(), samples.end());
  return samples[rounds / 2];
}

template <class Work>
double device_time(Stream& stream, const Work& work) {
  const Event start = stream.event();
  work();
  return Microseconds(stream.event().since(start)).count();
}

/// A bound call's arguments, with every buffer moved to the device.
class DeviceArguments {
 public:
  DeviceArguments(const CommandLineCall& typed, const bind::Call& call, Stream& stream)
      : call_(call), stream_(stream) {
    for (const Argument& given : typed.arguments()) {
      const schema::Parameter* parameter = call.signature->find(given.name);
      if (parameter == nullptr || !parameter->is_buffer() || given.kind == Argument::Kind::null) {
        list.push_back(given);
      }
    }
    for (const schema::Parameter& parameter : call.signature->parameters) {
      if (parameter.is_buffer() && parameter.is_passed()) add(parameter);
    }
  }

  std::vector<Argument> list;
  std::int64_t bytes = 0;

 private:
  void add(const schema::Parameter& parameter) {
    const bind::Bound& bound = call_.bound[parameter.index];
    if (bound.kind == Argument::Kind::null) return;
    const Layout layout = call_.layout_of(parameter);
    const AnyBuffer memory = stream_.allocate(parameter.type, layout.reach());
    if (bound.kind == Argument::Kind::host) {
      stream_.upload_from(Argument::host(parameter.type, bound.data, memory.size(), false), memory);
    } else if (parameter.role != Role::out) {
      make_up(parameter, memory);
    }
    list.push_back(
        Argument::device(buffers_.emplace_back(memory.strided(layout.shape(), layout.strides()))));
    list.back().name = parameter.name;
    bytes += layout.count() * parameter.type.size * (parameter.role == Role::inout ? 2 : 1);
  }

  /// Unless their order matters, a large buffer's values repeat, which is quicker.
  void make_up(const schema::Parameter& input, const AnyBuffer& memory) {
    const schema::CheckHints& hints = manifest::hints_of(*call_.kernel);
    const bool may_repeat =
        !hints.sorted.contains(input.name) && !hints.distinct.contains(input.name);
    const std::size_t count =
        may_repeat ? std::min<std::size_t>(memory.size(), 1'000'003) : memory.size();
    const Array values =
        check::make_values(input.name, input.type, static_cast<std::int64_t>(count),
                           check::index_limit(input, call_), hints, call_.values.data(), random_);
    for (std::size_t done = 0; done < memory.size(); done += count) {
      const AnyBuffer part = memory.slice(done, std::min(count, memory.size() - done));
      stream_.upload_from(Argument::host(input.type, values.bytes.data(), part.size(), false),
                          part);
    }
  }

  const bind::Call& call_;
  Stream& stream_;
  check::Random random_{1};
  std::deque<AnyBuffer> buffers_;
};

double copy_rate(Stream& stream, const MemoryStats& memory) {
  const std::uint64_t room = memory.limit != 0 ? memory.limit - memory.used : memory.device_free;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(stream.device() == "cpu" ? 64 << 20 : 1 << 30, room / 4);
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
  Context& context = *context_of(runtime);
  const backend::DeviceInfo& device = context.device().info();
  const KernelSlot& slot = find_kernel(options.kernel, context);
  const registry::KernelEntry& entry = slot.current();
  const Launch launch = slot.tuned(options.launch, device);
  const CommandLineCall typed(entry.schema, launch, options.values, device.sms,
                              bind::Absent::any_buffer);

  Stream stream = runtime.stream();
  for (auto& [name, values] : read_globals(options, entry, context)) {
    stream.set_global_from(name, values.argument());
  }
  const std::unique_ptr<bind::Call> call = typed.bind(launch, device.sms);
  const DeviceArguments arguments(typed, *call, stream);
  const Kernel kernel = runtime.kernel(entry.schema.full_name);
  const auto dispatch = [&](int times) {
    for (int i = 0; i < times; ++i) stream.dispatch_list(kernel, launch, arguments.list);
  };
  dispatch(1);

  // A batch takes about 20 ms. It is replayed, so that a short kernel doesn't wait for the host.
  const double once = device_time(stream, [&] { dispatch(1); });
  const int batch = static_cast<int>(std::clamp(20'000 / once, 1.0, 200.0));
  const Graph graph = stream.record([&] { dispatch(batch); });
  BenchReport report{
      entry.schema.full_name, device.name, device.model, std::int64_t{rounds} * batch, 0, {},
      arguments.bytes};
  report.device_microseconds =
      median_of([&] { return device_time(stream, [&] { stream.replay(graph); }) / batch; });
  if (device.can.runs_gpu_code) {
    report.host_microseconds = median_of([&] {
      stream.synchronize();
      const auto start = std::chrono::steady_clock::now();
      dispatch(batch);
      return Microseconds(std::chrono::steady_clock::now() - start).count() / batch;
    });
  }
  report.copy_gigabytes_per_second = copy_rate(stream, runtime.memory());
  return report;
}

}  // namespace kerndock::tools
