#include "instructions/support/program.hpp"

#include <array>

#include "backend/cpu/cpu_device.hpp"
#include "backend/cpu/watcher.hpp"
#include "base/text.hpp"
#include "core/stream_state.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock::test {
namespace {

/// It does nothing, but a launch that is watched runs the careful code.
class Onlooker final : public backend::Watcher {
 public:
  void* begin_launch(const kerndock_cpu_launch& launch) override {
    shared_.resize(launch.shared_bytes / sizeof(std::max_align_t) + 1);
    return shared_.data();
  }
  std::size_t choose(std::size_t /*count*/) override { return 0; }
  void begin_block(std::uint64_t /*block*/) override {}
  void thread_runs(std::uint32_t /*thread*/) override {}
  void thread_stops() override {}
  void block_met() override {}
  void lanes_met(std::uint32_t /*warp*/) override {}
  void note(std::uint32_t /*kind*/, std::span<std::byte> /*memory*/) override {}

 private:
  std::vector<std::max_align_t> shared_;
};

Config config_for(Target target) {
  Config config = Config::from_environment();
  config.bundled_plugins = false;
  if (target != Target::gpu) config.device = "cpu";
  return config;
}

std::string tables_for(std::span<const std::string> kernels) {
  std::string tables;
  for (const std::string& kernel : kernels) {
    tables += text(R"([kernels.{}]
source = "k.ptx"
params = ["in u64 input[*]", "inout u64 output[*]"]
)",
                   kernel);
  }
  return tables;
}

}  // namespace

std::string name_of(Target target) {
  if (target == Target::gpu) return "the GPU";
  return target == Target::quick_cpu ? "the CPU's quick code" : "the CPU's careful code";
}

bool has_gpu() { return Config::from_environment().device.starts_with("cuda"); }

struct Program::State {
  explicit State(Target target) : stream(std::make_shared<Context>(config_for(target))) {}

  Onlooker onlooker;
  StreamState stream;
};

Program::Program(Target target, const std::string& ptx, std::span<const std::string> kernels)
    : Program(target, ptx, tables_for(kernels)) {}

Program::Program(Target target, const std::string& ptx, const std::string& tables)
    : state_(std::make_unique<State>(target)) {
  const std::string manifest = "[plugin]\nname = \"instructions\"\nversion = \"1.0.0\"\n" + tables;
  StreamState& stream = state_->stream;
  stream.context()->registry.add(registry::make_memory_plugin(manifest, {{"k.ptx", ptx}}, {}));
  if (target == Target::careful_cpu) backend::watch(stream.timeline().queue(), state_->onlooker);
}

Program::~Program() = default;

Words Program::run(const std::string& kernel, const Launch& launch, const Words& input,
                   std::size_t count) {
  constexpr Type word = type_of<std::uint64_t>;
  Words output(count);
  const std::array arguments{Argument::host(word, input.data(), input.size(), false),
                             Argument::host(word, output.data(), output.size(), true)};
  run(kernel, launch, arguments);
  return output;
}

void Program::run(const std::string& kernel, const Launch& launch,
                  std::span<const Argument> arguments) {
  StreamState& stream = state_->stream;
  const KernelSlot& slot = stream.look_up(kernel);
  stream.dispatch(slot, *slot.instance, launch, arguments);
  stream.timeline().synchronize();
}

}  // namespace kerndock::test
