#include "graph/operation.hpp"

#include <algorithm>
#include <cstring>

namespace kerndock::graph {
namespace {

std::size_t words_for(std::uint32_t bytes) { return (bytes + 7) / 8; }

class Recorder final : public backend::Sink {
 public:
  Recorder(std::size_t node, std::vector<Operation>& operations)
      : node_(node), operations_(operations) {}

  void launch(const backend::KernelLaunch& launch) override {
    RecordedLaunch recorded{{.geometry = launch.geometry}, {}};
    std::size_t words = 0;
    for (const std::uint32_t size : launch.function.parameter_sizes) words += words_for(size);
    recorded.values.resize(words);
    recorded.take_values(launch);
    operations_.push_back({node_, std::move(recorded)});
  }
  void fill(const backend::Memset& fill) override { operations_.push_back({node_, fill}); }
  /// Of calls, only those with textures copy.
  void copy(void* /*target*/, const void* /*source*/, std::size_t /*bytes*/) override {}

 private:
  std::size_t node_;
  std::vector<Operation>& operations_;
};

std::optional<std::size_t> slot_of(const schema::Parameter& parameter,
                                   const schema::Signature& signature) {
  const auto found = std::ranges::find(signature.formals, std::optional(parameter.index),
                                       &schema::Formal::parameter);
  if (found == signature.formals.end()) return std::nullopt;
  return found - signature.formals.begin();
}

void describe_buffers(const bind::Call& call, memory::ByteRange scratch,
                      RecordedLaunch::Shape& shape) {
  const schema::Signature& signature = *call.signature;
  shape.buffers.reserve(signature.buffers.size());
  for (const std::uint16_t index : signature.buffers) {
    const schema::Parameter& buffer = signature.parameters[index];
    const bind::Bound& bound = call.bound[index];
    const auto range = memory::ByteRange::of(bound.data, bound.data != nullptr ? bound.bytes : 0);
    const std::int64_t run_bytes = buffer.is_pointwise ? shape.run * buffer.type.size : 0;
    shape.buffers.push_back({buffer.name, range, buffer.is_written(), scratch.overlaps(range),
                             run_bytes, slot_of(buffer, signature)});
  }
  if (std::ranges::all_of(shape.buffers, [](const auto& some) { return some.slot.has_value(); })) {
    return;
  }
  for (RecordedLaunch::Buffer& buffer : shape.buffers) buffer.slot.reset();
}

void describe_launch(const command::KernelCall& launched, memory::ByteRange scratch,
                     RecordedLaunch::Shape& shape) {
  const bind::Call& call = launched.call();
  shape.callable = &launched.callable();
  shape.is_promised = call.variant->pointwise.has_value();
  shape.run = call.pointwise_run();
  describe_buffers(call, scratch, shape);
  if (shape.run == 0) return;
  shape.count = call.pointwise_elements();
  for (const std::uint16_t index : call.signature->derived) {
    const schema::Parameter& size = call.signature->parameters[index];
    const std::optional<std::size_t> slot = slot_of(size, *call.signature);
    if (slot && call.values[size.slot] == shape.count) shape.count_slots.push_back(*slot);
  }
}

}  // namespace

void RecordedLaunch::take_values(const backend::KernelLaunch& launch) {
  const std::vector<std::uint32_t>& sizes = launch.function.parameter_sizes;
  std::uint64_t* value = values.data();
  for (std::size_t slot = 0; slot < sizes.size(); value += words_for(sizes[slot++])) {
    std::memcpy(value, launch.slots[slot], sizes[slot]);
  }
}

void RecordedLaunch::add_slots(std::vector<const void*>& slots) const {
  const std::uint64_t* value = values.data();
  for (const std::uint32_t size : function().parameter_sizes) {
    slots.push_back(value);
    value += words_for(size);
  }
}

std::span<const Operation> operations_of(std::size_t node, std::span<const Operation> operations) {
  return {std::ranges::lower_bound(operations, node, {}, &Operation::node),
          std::ranges::upper_bound(operations, node, {}, &Operation::node)};
}

void record(std::size_t node, command::Command& command, Belongings& belongings, memory::Pool& pool,
            std::vector<Operation>& operations) {
  std::string_view whole = command.kernel() == nullptr ? "it is no kernel" : "";
  command.for_each_call([&](const command::KernelCall& call) {
    if (!call.call().signature->descriptors.empty()) whole = "it takes a texture or a tensor map";
  });
  if (!whole.empty()) return operations.push_back({node, WholeCall{whole}});

  std::size_t next = operations.size();
  Recorder recorder(node, operations);
  belongings.emit(node, command, pool, recorder);
  const auto describe_next = [&](const command::KernelCall& call) {
    if (!call.launches()) return;
    while (operations[next].launch() == nullptr) ++next;
    RecordedLaunch::Shape& shape = std::get<RecordedLaunch>(operations[next++].work).shape;
    shape.is_barrier = command.effects().is_barrier;
    describe_launch(call, belongings.scratch_of(node), shape);
  };
  command.for_each_call(std::cref(describe_next));
}

}  // namespace kerndock::graph
