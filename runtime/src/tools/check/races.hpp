#pragma once

// Finding races between a kernel's threads.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kerndock::tools::check {

/// Finds two threads that change the same byte with nothing to order them, as in `total += x`. One
/// after the other they give the right answer in any order, so reordering them would never show it.
/// It compares memory with a copy each time that a thread stops, until that has cost too much.
class Races {
 public:
  struct Thread {
    std::uint64_t block = 0;
    std::uint32_t number = 0;
  };
  struct Race {
    std::string buffer;  ///< Empty for shared memory.
    std::int64_t index;
    Thread first;
    Thread second;
  };

  /// An empty `name` is for shared memory, which is forgotten when the next block begins.
  void watch(std::string name, std::span<const std::byte> memory, std::size_t element_size);
  void begin_launch();
  void begin_block();

  void block_met() { ++block_meetings_; }
  void lanes_met(std::uint32_t warp) { ++warp_meetings_[warp]; }
  void note_atomic(std::span<const std::byte> memory) { atomics_.push_back(memory); }
  /// For a kernel that orders its threads in ways that can't be followed.
  void give_up() { budget_ = 0; }

  void thread_stops(Thread thread);
  [[nodiscard]] const std::optional<Race>& found() const { return found_; }

 private:
  struct Write {
    Thread thread;
    std::uint32_t block_meetings = 0;
    std::uint32_t warp_meetings = 0;
  };
  struct Region {
    std::string name;
    std::span<const std::byte> memory;
    std::size_t element_size;
    std::vector<std::byte> copy;
    /// By byte: the last change, as its place in `writes_` plus 1.
    std::vector<std::uint32_t> last;
  };

  void accept_atomics(Region& region) const;
  void compare(Region& region);

  std::vector<Region> regions_;
  std::vector<Write> writes_;
  std::vector<std::span<const std::byte>> atomics_;
  std::uint32_t block_meetings_ = 0;
  std::array<std::uint32_t, 32> warp_meetings_{};
  std::int64_t budget_ = std::int64_t{1} << 26;  ///< In bytes compared.
  std::optional<Race> found_;
};

}  // namespace kerndock::tools::check
