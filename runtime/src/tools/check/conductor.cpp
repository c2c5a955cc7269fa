#include "tools/check/conductor.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kerndock::tools::check {

std::string Conductor::spell(Races::Thread thread) const {
  return text("block {}, thread {}", backend::spell_index(thread.block, grid_),
              backend::spell_index(thread.number, block_));
}

std::string Conductor::where() const {
  return line.file != nullptr ? text(", at {}:{}", line.file, line.number) : "";
}

std::optional<Fault> Conductor::find_race() const {
  if (!races.found()) return std::nullopt;
  const auto& [buffer, index, first, second] = *races.found();
  const std::string where =
      buffer.empty() ? text("byte {} of a shared variable", index) : text("{}[{}]", buffer, index);
  return Fault{Fault::Kind::order,
               text("{} and {} both change {}, with no atomic and no barrier between them, so the "
                    "result depends on their order",
                    spell(first), spell(second), where),
               buffer.empty() ? "__shared__" : buffer, index};
}

void* Conductor::begin_launch(const kerndock_cpu_launch& launch) {
  std::copy_n(std::begin(launch.grid), 3, grid_.begin());
  std::copy_n(std::begin(launch.block), 3, block_.begin());
  races.begin_launch();
  constexpr std::size_t alignment = 16;
  dynamic_.emplace(
      Guarded::Shape{"dynamic shared memory", Layout(launch.shared_bytes), 1, alignment},
      Place::at_end, poison_, "");
  return dynamic_->buffer().data();
}

std::size_t Conductor::choose(std::size_t count) {
  if (order_ == Order::shuffled) return random_.next() % count;
  return order_ == Order::forward ? 0 : count - 1;
}

void Conductor::begin_block(std::uint64_t block) {
  running_ = {block, 0};
  races.begin_block();
  shared_seen_.clear();
  add_shared(dynamic_.value().buffer());
}

void Conductor::add_shared(std::span<std::byte> memory) {
  if (!shared_seen_.insert(memory.data()).second) return;
  // Not the outputs' own, or copying it there would look like not writing them.
  std::fill(memory.begin(), memory.end(), poison_ ^ std::byte{1});
  races.watch("", memory, 1);
}

void Conductor::note_access(std::span<const std::byte> memory) {
  const auto thread = static_cast<std::int64_t>(running_.block * block_[0] + running_.number);
  const auto found = promise.find_breach(memory, thread, std::int64_t{grid_[0]} * block_[0]);
  if (!found) return;
  breach = {Fault::Kind::pointwise,
            text("{} touched {}[{}]{}. It is thread {} of the grid, but pointwise promises that "
                 "element to thread {}",
                 who(), found->buffer, found->element, where(), thread, found->owner),
            found->buffer, found->element};
}

void Conductor::note(std::uint32_t kind, std::span<std::byte> memory) {
  if (kind == KERNDOCK_NOTE_SHARED) add_shared(memory);
  if (kind == KERNDOCK_NOTE_ATOMIC) races.note_atomic(memory);
  if (kind == KERNDOCK_NOTE_ACCESS && !breach) note_access(memory);
  if (kind == KERNDOCK_NOTE_ORDER) races.give_up();
  if (kind == KERNDOCK_NOTE_OUTSIDE) failure = Fault::Kind::outside;
  if (kind == KERNDOCK_NOTE_DIVISION && !division) {
    division = {Fault::Kind::crash, text("{} has an integer division by zero{}", who(), where())};
  }
  if (kind == KERNDOCK_NOTE_MISALIGNED) {
    failure = Fault::Kind::misaligned;
    failed_at = memory.data();
  }
}

}  // namespace kerndock::tools::check
