#include "tools/check/rerun.hpp"

#include <algorithm>

#include "base/child.hpp"
#include "base/fail.hpp"

namespace kerndock::tools::check {
namespace {

std::vector<std::size_t> offsets_of(const Layout& layout, std::size_t element_size) {
  if (layout.contiguous()) return {};
  std::vector<std::size_t> offsets;
  for (std::int64_t element = 0; element < layout.count(); ++element) {
    std::int64_t offset = 0;
    std::int64_t rest = element;
    for (std::size_t axis = layout.shape().size(); axis-- > 0; rest /= layout.shape()[axis]) {
      offset += rest % layout.shape()[axis] * layout.strides()[axis];
    }
    offsets.push_back(offset * element_size);
  }
  return offsets;
}

}  // namespace

void write_globals(const Case& subject, registry::LoadedPlugin& plugin, StreamState& stream) {
  for (registry::GlobalEntry& global : plugin.globals()) {
    if (!subject.globals.contains(global.schema.full_name)) continue;
    const Array& values = subject.globals.at(global.schema.full_name);
    const std::array given{Argument::host(values.type, values.bytes.data(), values.size(), false)};
    stream.executor().run(command::GlobalWrite(global, stream.executor().device(), given));
  }
}

Rerun::Rerun(const Case& subject, const std::shared_ptr<Context>& context, unsigned seconds)
    : case_(subject),
      seconds_(seconds),
      stream_(context),
      command_(registry::Callee::latest(context->registry.kernel(subject.kernel->full_name)),
               context->device(), subject.arguments, subject.settings()) {
  command_.give(*instance_);
  command_.check(subject.launch, subject.arguments);
  for (const schema::Parameter& buffer : subject.signature->parameters) {
    const bind::Bound bound = call().bound[buffer.index];
    if (!buffer.is_buffer() || !buffer.is_passed() || bound.kind == Argument::Kind::null) continue;
    Memory& memory = memories_[buffer.index];
    memory.bytes = subject.contents[buffer.index];
    memory.bytes.resize(bound.bytes);
    memory.offsets = offsets_of(call().layout_of(buffer), buffer.type.size);
    const std::size_t alignment = command_.root().alignment_of(buffer);
    std::size_t room = memory.bytes.size() + alignment;
    memory.address = memory.allocation = queue().allocate(room);
    command_.place(buffer, std::align(alignment, memory.bytes.size(), memory.address, room));
  }
  write_globals(subject, command_.callee().kernel->plugin, stream_);
}

Rerun::~Rerun() {
  for (const auto& [index, memory] : memories_) queue().release(memory.allocation);
}

const schema::Parameter* Rerun::find(std::string_view name) const {
  const schema::Parameter* found = case_.signature->find(name);
  return found != nullptr && memories_.contains(found->index) ? found : nullptr;
}

void Rerun::set(const schema::Parameter& buffer, Array values) {
  Memory& memory = memories_.at(buffer.index);
  const Type lane = lane_type(buffer.type);
  std::string bytes = values.type == lane ? std::move(values.bytes) : convert(values, lane).bytes;
  const std::size_t size = buffer.type.size;
  if (bytes.size() != call().layout_of(buffer).count() * size) {
    call().refuse("{} is not of the size that it is in the other call", buffer.name);
  }
  for (std::size_t i = 0; i < memory.offsets.size(); ++i) {
    std::copy_n(&bytes[i * size], size, &memory.bytes[memory.offsets[i]]);
  }
  if (memory.offsets.empty()) memory.bytes = std::move(bytes);
  memory.is_sent = false;
}

Array Rerun::get(const schema::Parameter& buffer) const {
  const Memory& memory = memories_.at(buffer.index);
  std::string bytes = memory.offsets.empty() ? memory.bytes : "";
  for (const std::size_t offset : memory.offsets) {
    bytes.append(memory.bytes, offset, buffer.type.size);
  }
  const Type lane = lane_type(buffer.type);
  const Layout flat(bytes.size() / lane.size);
  return {lane, flat, std::move(bytes)};
}

Case Rerun::as_set() const {
  Case filled = case_;
  for (const auto& [index, memory] : memories_) {
    if (is_input(case_.signature->parameters[index])) filled.contents[index] = memory.bytes;
  }
  return filled;
}

void Rerun::run() {
  Child::limit_time(seconds_);
  for (auto& [index, memory] : memories_) {
    if (std::exchange(memory.is_sent, true) || memory.bytes.empty()) continue;
    queue().upload(memory.address, memory.bytes.data(), memory.bytes.size());
  }
  stream_.executor().run(command_);
  for (auto& [index, memory] : memories_) {
    if (!case_.signature->parameters[index].is_written() || memory.bytes.empty()) continue;
    queue().download(memory.bytes.data(), memory.address, memory.bytes.size());
  }
  stream_.timeline().synchronize();
  Child::limit_time(0);
}

}  // namespace kerndock::tools::check
