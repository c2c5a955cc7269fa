#pragma once

// Bytes that are read piece by piece, so that a large file need never be in memory whole.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace kerndock {

struct ByteSource {
  /// `bytes` must outlive it.
  static ByteSource of(std::string_view bytes) {
    return {bytes.size(), [bytes](std::uint64_t offset, std::size_t count) {
              return std::string(bytes.substr(offset, count));
            }};
  }

  std::uint64_t size = 0;
  /// The caller keeps the range within `size`.
  std::function<std::string(std::uint64_t offset, std::size_t count)> read;
};

}  // namespace kerndock
