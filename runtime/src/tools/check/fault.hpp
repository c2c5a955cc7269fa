#pragma once

// What `check` can find wrong with a kernel.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kerndock::tools {

/// One way in which a kernel went wrong.
struct Fault {
  enum class Kind : std::uint8_t {
    outside,        ///< It touched memory outside a buffer.
    wrote_input,    ///< It wrote an `in`.
    unwritten,      ///< It left part of an `out` as it was.
    uninitialised,  ///< Its result depends on memory that nobody had written.
    order,          ///< Its result depends on the order of its threads.
    in_place,       ///< It is wrong when an output is an input's memory.
    gpu_differs,
    example,  ///< Its result is not the one that the manifest expects.
    error,    ///< It failed to load, trapped, failed an assertion or deadlocked.
    crash,
    timeout,
    misaligned,  ///< It touched memory at an address that a GPU would refuse.
    gradient,    ///< Its backward disagrees with finite differences.
    pointwise,   ///< A thread touched an element that its schema promises to another.
    wrong,       ///< A configuration that is being tuned doesn't give the default's results.
  };

  /// What a backward gave, and what the differences did.
  struct Values {
    double got = 0;
    double expected = 0;
  };

  Kind kind = Kind::error;
  std::string message;
  std::string buffer{};
  /// In elements from the buffer's start.
  std::optional<std::int64_t> index{};
  std::optional<Values> values{};
};

/// The kind's name, as it is spelled above.
inline std::string_view to_string(Fault::Kind kind) {
  constexpr std::array names{"outside",  "wrote_input", "unwritten", "uninitialised", "order",
                             "in_place", "gpu_differs", "example",   "error",         "crash",
                             "timeout",  "misaligned",  "gradient",  "pointwise",     "wrong"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace kerndock::tools
