#pragma once

// The memory that a host shares with one worker, through which they talk with no system call.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/bell.hpp"

namespace kerndock::backend::worker {

/// A request's number.
using Sequence = std::uint64_t;

/// Bytes that go one way. Each count is of all that ever have.
struct Ring {
  static constexpr std::size_t size = std::size_t{256} << 10;

  alignas(64) std::atomic<std::uint64_t> written;
  alignas(64) std::atomic<std::uint64_t> read;
  alignas(64) std::array<char, size> bytes{};
};

/// Why a worker ended itself.
struct LastWords {
  enum class Kind : std::uint32_t {
    none,
    signal,  ///< The text is its cause.
    fault,   ///< Of the device. The text is the driver's.
    error,   ///< The text is a message.
  };

  Kind kind;
  std::uint32_t code;  ///< Of an error.
  std::array<char, 2048> text;
};

/// It starts as zeros. A kernel's stray write may land anywhere in it.
struct Board {
  /// How many requests may be unfinished.
  static constexpr std::size_t most_unfinished = 4096;
  /// How many may pass with no note of their end, where blame need not be exact.
  static constexpr std::size_t most_unnoted = 32;

  /// The last request that has finished. On a GPU, the GPU writes this.
  std::atomic<Sequence> finished;

  // These two keep their places in every version.
  alignas(64) std::uint32_t version = 0;
  LastWords last_words{};

  /// The last request that the worker has begun to serve.
  alignas(64) std::atomic<Sequence> begun;
  /// Whether it is to end, once it has served all that it has.
  alignas(64) std::atomic<std::uint32_t> is_dismissed;
  alignas(64) Bell for_worker;
  alignas(64) Bell for_host;
  /// The steady clock's nanoseconds, by a request's number modulo their count.
  std::array<std::atomic<std::int64_t>, most_unfinished> stamps;
  Ring requests;
  Ring news;
};

}  // namespace kerndock::backend::worker
