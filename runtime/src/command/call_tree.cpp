#include "command/call_tree.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "backend/worker/mixed_queue.hpp"
#include "base/fail.hpp"
#include "base/serial.hpp"
#include "bind/step_arguments.hpp"

namespace kerndock::command {

struct CallTree::Branch {
  bind::StepArguments arguments;
  /// Its buffers: each one's index among its own parameters, and among its caller's.
  std::vector<std::pair<std::uint16_t, std::uint16_t>> buffers{};
  std::optional<CallTree> tree{};  ///< From the first check on, since sizes decide its form.
  Launch launch;
  const schema::Step* step;
  registry::Callee callee;
  /// Names its instance: the kernel, and which of that one's steps it is. So a reload that adds a
  /// step of another kernel moves no state.
  std::string key;
};

CallTree::CallTree(registry::Callee callee, backend::Device& device,
                   std::span<const Argument> arguments, const bind::Settings& settings, int depth)
    : call_(*callee.kernel, device, arguments, settings),
      linkage_(callee.linkage),
      linkage_serial_(callee.linkage->serial),
      depth_(depth) {
  for (const schema::Parameter& parameter : call_.call().signature->parameters) {
    if (parameter.role == Role::state) state_.push_back(&parameter);
  }
  add_branches();
}

CallTree::CallTree(const CallTree& other) = default;
CallTree::CallTree(CallTree&& other) noexcept = default;
CallTree& CallTree::operator=(CallTree&& other) noexcept = default;
CallTree::~CallTree() = default;

void CallTree::add_branches() {
  const schema::Signature& signature = *call_.call().signature;
  const registry::LoadedPlugin& plugin = call_.kernel().plugin;
  std::map<std::string_view, int> counts;
  for (const schema::Step& step : signature.steps) {
    const registry::Callee callee = linkage_->find(step.callee);
    const schema::KernelSchema& kernel = callee.kernel->schema;
    const std::vector<KernelOverride> overrides =
        registry::overrides_for(kernel, linkage_->overrides(), plugin.log());
    branches_.push_back({.arguments = {step, signature, kernel, plugin.vintage()},
                         .launch = registry::tuned({}, overrides, call_.device().info()),
                         .step = &step,
                         .callee = callee,
                         .key = text("{}#{}", kernel.full_name, counts[kernel.full_name]++)});
  }
}

void CallTree::refuse_for(const Branch& branch, const Error& error) const {
  fail(error.code(), "{}: in step {}, '{:.80}' ({}:{}), {}", name(), &branch - branches_.data() + 1,
       branch.step->spelling, call_.kernel().plugin.plugin().manifest().origin, branch.step->line,
       error.what());
}

void CallTree::remake(Branch& branch) {
  const CallTree& made =
      branch.tree.emplace(branch.callee, call_.device(), branch.arguments.list(),
                          bind::Settings{.sms = call_.device().info().sms}, depth_ + 1);
  branch.buffers.clear();
  for (const bind::Binding::Buffer& buffer : made.call_.binding().buffers()) {
    branch.buffers.emplace_back(buffer.parameter,
                                branch.arguments.parameter_at(buffer.place)->index);
  }
}

/// Returns whether its sizes are new.
[[gnu::always_inline]] inline bool CallTree::check_branch(Branch& branch, bool is_resized) {
  if (is_resized) branch.arguments.measure(call_.call(), layouts_);
  branch.arguments.take(call_.call(), layouts_, depth_);
  if (is_resized && !(branch.tree && branch.tree->fits(branch.arguments.list()))) remake(branch);
  if (!branch.tree->check(branch.launch, branch.arguments.list())) return false;
  take_alignments(branch);
  return true;
}

/// The host's memory is copied if it isn't aligned as every step needs.
void CallTree::take_alignments(const Branch& branch) {
  const KernelCall& inner = branch.tree->call_;
  for (const auto& [own, callers] : branch.buffers) {
    call_.need_alignment(call_.call().signature->parameters[callers],
                         inner.alignment_of(inner.call().signature->parameters[own]));
  }
}

[[gnu::always_inline]] inline void CallTree::take_touches() {
  const std::vector<memory::Touch>& own = call_.effects().touches;
  effects_.touches.resize(own.size() + (has_state_ ? 1 : 0));
  std::ranges::copy(own, effects_.touches.begin());
  if (effects_.is_barrier) {
    for (memory::Touch& touch : effects_.touches) touch.range = memory::ByteRange::everything();
  }
  if (has_state_) {
    // Wherever the state is by then, a graph must order the calls that share it.
    effects_.touches.back() = {nullptr, memory::ByteRange::of(instance_, 1), memory::Access::write,
                               "its state"};
  }
}

[[gnu::hot]] bool CallTree::check(const Launch& launch, std::span<const Argument> arguments) {
  const bool was_measured = std::exchange(is_measured_, false);
  const bool is_resized = call_.check(launch, arguments) || !was_measured;
  if (is_resized) {
    if (!state_.empty() || !branches_.empty()) bind::find_layouts(call_.call(), layouts_);
    if (!call_.kernel().schema.expects.empty()) call_.kernel().warn_of_unmet(launch);
  }
  // A texture's scratch depends on its address too.
  bool is_any_resized =
      is_resized || (branches_.empty() && call_.effects().scratch_bytes != effects_.scratch_bytes);
  for (Branch& branch : branches_) {
    if (!branch.arguments.differs_in(call_.call()) && !is_resized) continue;
    try {
      is_any_resized |= check_branch(branch, is_resized);
    } catch (const Error& error) {
      refuse_for(branch, error);
    }
  }
  if (is_any_resized) work_out_effects();
  if (depth_ == 0) take_touches();  // A step touches nothing that its caller doesn't.
  is_measured_ = true;
  return is_any_resized;
}

void CallTree::work_out_effects() {
  const auto worker_of = [](const Effects& some) {
    return some.isolated != nullptr ? &some.isolated->worker() : nullptr;
  };
  const Effects& own = call_.effects();
  effects_.is_barrier = own.is_barrier;
  effects_.is_declared_barrier = own.is_declared_barrier;
  effects_.is_device_work = own.is_device_work;
  effects_.host_buffer = own.host_buffer;
  effects_.isolated = own.isolated;
  effects_.is_scattered = false;
  has_state_ = !state_.empty();
  // Steps run one after another, so they share their scratch.
  std::size_t most_scratch = 0;
  for (const Branch& branch : branches_) {
    const Effects& inner = branch.tree->effects_;
    most_scratch = std::max(most_scratch, inner.scratch_bytes);
    effects_.is_barrier = effects_.is_barrier || inner.is_barrier;
    effects_.is_declared_barrier = effects_.is_declared_barrier || inner.is_declared_barrier;
    effects_.is_device_work = effects_.is_device_work && inner.is_device_work;
    if (effects_.isolated == nullptr) effects_.isolated = inner.isolated;
    effects_.is_scattered = effects_.is_scattered || inner.is_scattered ||
                            worker_of(inner) != worker_of(branches_.front().tree->effects_);
    has_state_ = has_state_ || branch.tree->has_state_;
  }
  effects_.scratch_bytes =
      most_scratch != 0 ? padded(own.scratch_bytes) + most_scratch : own.scratch_bytes;
}

void CallTree::place(const schema::Parameter& buffer, const void* memory) {
  call_.place(buffer, memory);
  std::erase(state_, &buffer);
  work_out_effects();
}

void CallTree::for_each_call(const std::function<void(const KernelCall&)>& visit) const {
  visit(call_);
  for (const Branch& branch : branches_) branch.tree->for_each_call(visit);
}

std::vector<std::int64_t> CallTree::state_shapes() const {
  // Another version may have other buffers.
  std::vector numbers{static_cast<std::int64_t>(linkage_serial_)};
  for (const schema::Parameter* buffer : state_) {
    const Layout& layout = layouts_[buffer->index];
    numbers.insert(numbers.end(),
                   {static_cast<std::int64_t>(buffer->type.element), buffer->type.size});
    numbers.insert(numbers.end(), layout.shape().begin(), layout.shape().end());
    numbers.insert(numbers.end(), layout.strides().begin(), layout.strides().end());
  }
  for (const Branch& branch : branches_) {
    for (const std::int64_t number : branch.tree->state_shapes()) numbers.push_back(number);
  }
  return numbers;
}

[[gnu::hot]] void CallTree::take_state(memory::Timeline& timeline) {
  memory::Instance::Undo undo;
  try {
    take_state(*instance_, timeline, undo, placement_);
  } catch (...) {
    for (const auto& put_back : undo) put_back();
    throw;
  }
}

[[gnu::hot]] void CallTree::take_state(memory::Instance& instance, memory::Timeline& timeline,
                                       memory::Instance::Undo& undo, std::uint64_t& placement) {
  for (const schema::Parameter* buffer : state_) {
    const Layout& layout = layouts_[buffer->index];
    try {
      const void* memory = instance.buffer(buffer->name, buffer->type, layout, timeline, undo);
      if (memory != call_.call().bound[buffer->index].data) placement = next_serial();
      call_.redirect(buffer->index, memory);
    } catch (const Error& error) {
      fail(error.code(), "{}: its state {}: {}", name(), buffer->name, error.what());
    }
  }
  for (Branch& branch : branches_) {
    if (!branch.tree->has_state_) continue;
    branch.tree->take_state(instance.part(branch.key), timeline, undo, placement);
  }
}

[[gnu::hot]] void CallTree::emit(memory::Instance& instance, const Means& means,
                                 std::byte* scratch) {
  call_.emit(means.sink, scratch, means.textures);
  if (!call_.effects().is_device_work) return means.run_host(*this, instance);
  std::byte* const rest =
      scratch != nullptr ? scratch + padded(call_.effects().scratch_bytes) : nullptr;
  for (Branch& branch : branches_) {
    CallTree& inner = *branch.tree;
    for (const auto& [own, callers] : branch.buffers) {
      inner.call_.redirect(own, call_.call().bound[callers].data);
    }
    try {
      if (inner.call_.emits_one_launch()) [[likely]] {
        inner.call_.launch(means.sink);
        continue;
      }
      inner.emit(inner.effects_.is_device_work ? instance : instance.part(branch.key), means, rest);
    } catch (const Error& error) {
      refuse_for(branch, error);
    }
  }
}

}  // namespace kerndock::command
