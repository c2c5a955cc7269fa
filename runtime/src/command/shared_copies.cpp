#include "command/shared_copies.hpp"

#include <cstring>

namespace kerndock::command {

using Space = CopyLayout::Space;

SharedCopies::SharedCopies(KernelCall& call, const Effects& effects, memory::Timeline& timeline,
                           const backend::worker::IsolatedFunction* caller)
    : call_(call),
      queue_(backend::worker::as_mixed(timeline.queue())),
      pool_(*timeline.pool()),
      caller_(caller),
      callee_(effects.is_scattered ? nullptr : effects.isolated),
      layout_(call) {
  const bool stays_with_caller =
      caller != nullptr && callee_ != nullptr && &callee_->worker() == &caller->worker();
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
  if (staging_ != nullptr) queue_.release(staging_);
}

void SharedCopies::copy_in(const backend::worker::IsolatedFunction& function,
                           const backend::RowCopy& rows) {
  queue_.send_to(function.worker(), [&](const backend::worker::Process& /*process*/) {
    return function.worker().send(backend::worker::request::Copy{rows},
                                  function.errand(queue_.serial));
  });
}

void SharedCopies::copy(Space space, const backend::RowCopy& rows) {
  space == Space::worker ? copy_in(*caller_, rows) : queue_.copy_rows(rows);
}

void SharedCopies::send() {
  if (layout_.buffers.empty()) return;
  constexpr std::size_t most_staged = std::size_t{2} << 20;
  block_ = with_context(call_.name(), [&] { return pool_.allocate(queue_, layout_.bytes); });
  if (callee_ != nullptr && layout_.bytes <= most_staged &&
      layout_.regions.front().space == Space::host) {
    staging_ = writable(queue_.allocate(layout_.bytes, backend::Sharing::Side::pinned));
  }
  std::byte* block = writable(block_.data);
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    call_.redirect(buffer.parameter->index, block + buffer.offset);
  }
  for (const auto& [start, bytes, offset, space, is_needed] : layout_.regions) {
    // A kernel that could have reached it would keep whatever it doesn't write.
    if (space != Space::host) {
      copy(space, {block + offset, start, bytes});
    } else if (is_needed && is_staged(space)) {
      copy_in(*callee_, {block + offset, std::memcpy(staging_ + offset, start, bytes), bytes});
    } else if (is_needed) {
      queue_.upload(block + offset, start, bytes);
    }
  }
}

void SharedCopies::fetch() {
  const std::byte* block = writable(block_.data);
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    if (!buffer.parameter->is_written()) continue;
    if (is_staged(buffer.space)) {
      copy_in(*callee_, {staging_ + buffer.offset, block + buffer.offset, buffer.bytes});
    } else if (buffer.space == Space::host && !buffer.parameter->is_strided()) {
      queue_.download(buffer.start, block + buffer.offset, buffer.bytes);
    } else {
      layout_.for_each_result(buffer, block + buffer.offset,
                              [&](const backend::RowCopy& rows) { copy(buffer.space, rows); });
    }
  }
}

void SharedCopies::deliver() const {
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    if (!buffer.parameter->is_written() || !is_staged(buffer.space)) continue;
    layout_.for_each_result(buffer, staging_ + buffer.offset, backend::copy_on_host);
  }
}

}  // namespace kerndock::command
