#include "backend/worker/arena.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "base/serial.hpp"

namespace kerndock::backend::worker {
namespace {

/// What a GPU's own allocator gives, so that a texture needs no copy.
constexpr std::size_t block_alignment = 512;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return bytes + -bytes % unit; }

/// Somewhere that neither the loader nor any allocator goes, so that it is free in a new process
/// too. Addresses are not soon used again.
std::byte* next_place(std::size_t bytes, bool is_hosts) {
#ifdef __SANITIZE_THREAD__
  constexpr std::uintptr_t zone = std::uintptr_t{1} << 36;  // It allows little more.
#else
  constexpr std::uintptr_t zone = std::uintptr_t{1} << 44;
#endif
  static constinit std::array<std::atomic<std::uintptr_t>, 2> taken{};
  const std::size_t which = is_hosts ? 0 : 1;
  const std::uintptr_t offset = taken.at(which).fetch_add(bytes + Sharing::page) % zone;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>((2 + which) * zone + offset);
}

}  // namespace

std::size_t Arena::size_of(Side side) const {
  std::size_t bytes = 0;
  for (const auto& chunk : chunks_) bytes += chunk->side == side ? chunk->place.size() : 0;
  return bytes;
}

void Arena::add_chunk(std::size_t bytes, Side side) {
  Chunk chunk{next_serial(), side, sharing_->create(bytes, side)};
  const bool is_hosts = sharing_->is_hosts(side);
  for (std::size_t tries = 0; !chunk.mapping; ++tries) {
    // Each try skips twice as far as the last, so these cross a whole zone.
    if (tries == 23) {
      fail(Code::out_of_memory, "no addresses are free for memory that workers share");
    }
    if (tries != 0) next_place(Sharing::page << tries, is_hosts);
    chunk.place = {next_place(bytes, is_hosts), bytes};
    chunk.mapping = sharing_->map(chunk.memory, chunk.place, side);
  }
  free_of(side).give(chunk.place.data(), bytes);
  chunks_.push_back(std::make_shared<const Chunk>(std::move(chunk)));
  ++version_;
}

void Arena::grow(std::size_t bytes, Side side) {
  if (size_of(Side::device) + size_of(Side::pinned) - lent_bytes_ > most_spare_) drop_unused();
  // Each chunk takes a descriptor, so they grow with the whole.
  const std::size_t least = (side == Side::device ? 16 : 1) * Sharing::page;
  const std::size_t needed = round_up(bytes, Sharing::page);
  if (const std::size_t ample = round_up(std::max(least, size_of(side) / 8), Sharing::page);
      ample > needed) {
    try {
      return add_chunk(ample, side);
    } catch (const Error& error) {
      if (error.code() != Code::out_of_memory) throw;
    }
  }
  add_chunk(needed, side);
}

void Arena::reclaim() {
  for (auto& [queue, blocks] : freed_) {
    for (; !blocks.empty() && blocks.front().after->is_reached(); blocks.pop_front()) {
      const Block& block = blocks.front().block;
      free_of(block.side).give(blocks.front().start, block.bytes);
    }
  }
  std::erase_if(freed_, [](const auto& of_queue) { return of_queue.second.empty(); });
}

std::byte* Arena::take(std::size_t bytes, Side side, std::uint64_t queue) {
  // A queue's later work follows its earlier, but the host uses pinned memory at once.
  if (const auto own = freed_.find(queue); own != freed_.end() && side == Side::device) {
    std::deque<Freed>& blocks = own->second;
    const auto last = blocks.rbegin() + std::min<std::ptrdiff_t>(std::ssize(blocks), 64);
    if (const auto same =
            std::ranges::find(blocks.rbegin(), last, Block{bytes, side}, &Freed::block);
        same != last) {
      std::byte* start = same->start;
      blocks.erase(std::prev(same.base()));
      return start;
    }
  }
  reclaim();
  return free_of(side).take(bytes);
}

void* Arena::allocate(std::size_t bytes, Side side, std::uint64_t queue) {
  bytes = round_up(bytes, block_alignment);
  std::unique_lock lock(mutex_);
  for (;;) {
    if (std::byte* start = take(bytes, side, queue)) {
      lent_.emplace(start, Block{bytes, side});
      lent_bytes_ += bytes;
      return start;
    }
    try {
      grow(bytes, side);
    } catch (const Error& error) {
      if (error.code() != Code::out_of_memory || freed_.empty()) throw;
      const std::shared_ptr<Event> last = freed_.begin()->second.back().after;
      lock.unlock();
      last->wait();
      lock.lock();
    }
  }
}

void Arena::release(void* memory, std::uint64_t queue, std::unique_ptr<Event> after) noexcept {
  if (!mutex_.lock_unless_abandoned()) return;
  const std::lock_guard lock(mutex_, std::adopt_lock);
  auto* start = static_cast<std::byte*>(memory);
  const Block block = lent_.extract(start).mapped();
  lent_bytes_ -= block.bytes;
  if (after) {
    freed_[queue].push_back({start, block, std::move(after)});
  } else {
    free_of(block.side).give(start, block.bytes);
  }
}

void Arena::drop_unused() {
  const auto is_unused = [&](const std::shared_ptr<const Chunk>& chunk) {
    return free_of(chunk->side).take_whole(chunk->place.data(), chunk->place.size());
  };
  if (std::erase_if(chunks_, is_unused) != 0) ++version_;
}

void Arena::trim() {
  const std::lock_guard lock(mutex_);
  reclaim();
  drop_unused();
}

bool Arena::holds(const void* address, std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  const auto after = lent_.upper_bound(static_cast<const std::byte*>(address));
  if (after == lent_.begin()) return false;
  const auto& [start, block] = *std::prev(after);
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  return offset <= block.bytes && bytes <= block.bytes - offset;
}

std::uint64_t Arena::reserved() const {
  const std::lock_guard lock(mutex_);
  return size_of(Side::device);
}

Arena::Chunks Arena::chunks() const {
  const std::lock_guard lock(mutex_);
  return chunks_;
}

}  // namespace kerndock::backend::worker
