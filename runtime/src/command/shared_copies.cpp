#include "command/shared_copies.hpp"

#include "schema/layout.hpp"

namespace kerndock::command {

using Space = CopyLayout::Space;

SharedCopies::SharedCopies(KernelCall& call, const Effects& effects, memory::Timeline& timeline,
                           const backend::worker::IsolatedFunction* caller)
    : call_(call),
      queue_(backend::worker::as_mixed(timeline.queue())),
      pool_(*timeline.pool()),
      caller_(caller),
      layout_(call) {
  const bool stays_with_caller = caller != nullptr && effects.isolated != nullptr &&
                                 !effects.is_scattered &&
                                 &effects.isolated->worker() == &caller->worker();
  // The CPU has just one kind of memory.
  const Space hosts = pool_.device().info().can.reaches_host_memory ? Space::device : Space::host;
  const memory::Touch* touch = call.effects().touches.data();
  for (const bind::Binding::Buffer& given : call.binding().buffers()) {
    const schema::Parameter& buffer = call.call().signature->parameters[given.parameter];
    const bind::Bound& bound = call.call().bound[buffer.index];
    if (bound.kind == Argument::Kind::host) layout_.add(buffer, hosts);
    if (bound.kind != Argument::Kind::device) continue;
    const Allocation* allocation = touch++->allocation;
    if (stays_with_caller || bound.bytes == 0 ||
        (allocation != nullptr && allocation->is_of(pool_)) ||
        queue_.arena().holds(bound.data, bound.bytes)) {
      continue;
    }
    layout_.add(buffer, caller != nullptr ? Space::worker : Space::device);
  }
  layout_.arrange();
}

SharedCopies::~SharedCopies() {
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    call_.redirect(buffer.parameter->index, buffer.start);
  }
  if (block_.data != nullptr) pool_.release(queue_, block_);
}

void SharedCopies::copy(Space space, const backend::RowCopy& rows) {
  if (space != Space::worker) return queue_.copy_rows(rows);
  queue_.send_to(caller_->worker(), [&](const backend::worker::Process& /*process*/) {
    return caller_->worker().send(backend::worker::request::Copy{rows},
                                  caller_->errand(queue_.serial));
  });
}

void SharedCopies::send() {
  if (layout_.buffers.empty()) return;
  block_ = with_context(call_.name(), [&] { return pool_.allocate(queue_, layout_.bytes); });
  std::byte* block = writable(block_.data);
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    call_.redirect(buffer.parameter->index, block + buffer.offset);
  }
  for (const auto& [start, bytes, offset, space, is_needed] : layout_.regions) {
    // A kernel that could have reached it would keep whatever it doesn't write.
    if (space != Space::host) {
      copy(space, {block + offset, start, bytes});
    } else if (is_needed) {
      queue_.upload(block + offset, start, bytes);
    }
  }
}

void SharedCopies::fetch() {
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    if (!buffer.parameter->is_written()) continue;
    const std::byte* result = writable(block_.data) + buffer.offset;
    if (buffer.parameter->is_strided()) {
      const std::size_t size = buffer.parameter->type.size;
      schema::for_each_rows(
          call_.call().layout_of(*buffer.parameter), [&](const schema::Rows& rows) {
            const std::size_t at = rows.offset * size;
            copy(buffer.space, {buffer.start + at, result + at, rows.width * size,
                                rows.pitch * size, static_cast<std::size_t>(rows.count)});
          });
    } else if (buffer.space == Space::host) {
      queue_.download(buffer.start, result, buffer.bytes);
    } else {
      copy(buffer.space, {buffer.start, result, buffer.bytes});
    }
  }
}

}  // namespace kerndock::command
