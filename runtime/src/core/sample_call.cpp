// Making up the buffers that a call leaves out, for `Stream::sample_call`.

#include <algorithm>
#include <deque>
#include <new>
#include <utility>

#include "base/fail.hpp"
#include "bind/binding.hpp"
#include "bind/left_out.hpp"
#include "bind/seeded_values.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"
#include "schema/check_hints.hpp"

namespace kerndock {
namespace {

/// What a sample call's arguments refer to.
struct SampleStorage {
  std::shared_ptr<const registry::KernelEntry> kernel;
  std::deque<AnyBuffer> buffers;
};

/// Unless their order matters, a large buffer's values repeat, which is quicker.
void upload_seeded(const schema::Parameter& input, const bind::Call& call, Random& random,
                   const AnyBuffer& memory, Stream& stream) {
  constexpr std::size_t period = 1'000'003;  // A prime, so that rows differ.
  const schema::CheckHints& hints = *call.kernel->hints;
  const bool may_repeat =
      !hints.sorted.contains(input.name) && !hints.distinct.contains(input.name);
  const std::size_t count = may_repeat ? std::min(memory.size(), period) : memory.size();
  std::string values;
  try {
    values = bind::make_values(input.name, input.type, static_cast<std::int64_t>(count),
                               bind::index_limit(input, call), hints, call.values.data(), random);
  } catch (const schema::Expression::Undefined& undefined) {
    call.refuse("in the range of {}, {} {}", input.name, undefined.expression->source(),
                undefined.reason);
  } catch (const std::bad_alloc&) {
    fail(Code::out_of_memory, "the host has no room to make up the values of {}", input.name);
  }
  for (std::size_t done = 0; done < memory.size(); done += count) {
    const AnyBuffer part = memory.slice(done, std::min(count, memory.size() - done));
    stream.upload_from(Argument::host(input.type, values.data(), part.size(), false), part);
  }
}

}  // namespace

SampleCall Stream::sample_call(const Kernel& kernel, const Launch& launch,
                               std::span<const Argument> arguments, std::uint64_t seed) {
  const StreamState& stream = state_for(kernel);
  stream.check_is_running("sample_call");
  const auto storage = std::make_shared<SampleStorage>();
  storage->kernel = stream.context()->registry.hold(*kernel.slot_);
  std::vector<Argument> named = bind::spell_out(storage->kernel->schema, arguments);
  const bind::Call call =
      bind::bind_call(storage->kernel->schema, kernel.slot_->tuned(launch, stream.device()), named,
                      {stream.device().sms, bind::Absent::any_buffer});

  Random random(seed);
  std::vector<AnyBuffer> changed;
  for (const schema::Parameter& parameter : call.signature->parameters) {
    if (!parameter.is_buffer() || !parameter.is_passed()) continue;
    const bind::Bound& given = call.bound[parameter.index];
    if (given.kind == Argument::Kind::null || given.kind == Argument::Kind::device) continue;
    const Layout layout = call.layout_of(parameter);
    const AnyBuffer memory = allocate(parameter.type, layout.reach());
    if (given.kind == Argument::Kind::host) {
      upload_from(Argument::host(parameter.type, given.data, memory.size(), false), memory);
    } else if (parameter.role != Role::out) {
      upload_seeded(parameter, call, random, memory, *this);
    }
    if (parameter.role == Role::inout) changed.push_back(memory);
    std::erase_if(named, [&](const Argument& some) { return some.name == parameter.name; });
    named.push_back(Argument::device(
        storage->buffers.emplace_back(memory.strided(layout.shape(), layout.strides()))));
    named.back().name = parameter.name;
  }
  return {std::move(named), storage, std::move(changed)};
}

}  // namespace kerndock
