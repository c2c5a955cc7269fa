#pragma once

// Which memory one launch of a kernel touches, whatever its data.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ptx/analysis/slice.hpp"

namespace kerndock::ptx {

struct Footprint {
  struct Buffer {
    /// For each element up to the last that is touched, whether it may be.
    std::vector<bool> is_touched;
    /// How many are.
    std::int64_t touched = 0;
    /// The bytes that are written whatever the data, atomics apart.
    std::int64_t bytes_written = 0;
    /// How many writes and atomics it may get.
    std::int64_t writes = 0;
    bool has_plain_writes = false;
    /// Whether some thread touches an element outside its own runs.
    bool strays_from_run = false;

    [[nodiscard]] std::int64_t reach() const { return std::ssize(is_touched); }
  };

  /// Why no launch should be like this one, such as `two threads write one element of`.
  struct Flaw {
    enum class Cause {
      launch,
      data,    ///< It would be there in any launch.
      extent,  ///< An address lies further than any is followed.
      work,    ///< A thread was given up on.
    };

    std::string what;
    /// The parameter that the words lead up to, or else `shared_base`.
    Base base = shared_base;
    Cause cause = Cause::launch;
  };

  /// For each parameter.
  std::vector<Buffer> buffers;
  std::int64_t dynamic_shared_bytes = 0;
  std::int64_t buffer_accesses = 0;
  std::int64_t shared_writes = 0;
  /// The most places in static shared arrays that one block touches.
  std::int64_t static_shared_places = 0;
  /// Whether some warp reads a buffer, and yet can affect none, though others of its block do.
  bool has_idle_warp = false;
  /// The first, if there is any.
  Flaw flaw;
};

struct FootprintLaunch {
  /// The block's size, the grid's, and the parameters that are `known`. The others count as data.
  Values values{};
  Symbols known = 0;
  /// For each parameter, the bytes of its elements, or 0 if it isn't a buffer.
  std::span<const std::int64_t> element_sizes{};
  bool stops_at_flaw = true;
  /// On each axis, the blocks before this one are left out.
  std::array<std::int64_t, 3> first_block{};
  /// Only the first thread is followed, so nothing is known of how threads work together.
  bool is_one_thread = false;
  /// For a launch of one axis: the elements of each run that threads take in turn.
  std::int64_t run = 1;
};

/// Throws `unsupported` if it takes more than `steps_left`, which it counts down. A block may have
/// up to 2,048 threads.
Footprint footprint_of(const Slice& slice, const FootprintLaunch& launch, std::int64_t& steps_left);

}  // namespace kerndock::ptx
