#pragma once

// Reading binary files that may be damaged. Nothing is read, or allocated, past their end.

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/fail.hpp"

namespace kerndock::image {

inline void check_within(std::uint64_t total, std::uint64_t offset, std::uint64_t size,
                         std::string_view what) {
  if (offset > total || size > total - offset) {
    fail(Code::bad_plugin, "it is cut short or damaged: {} lies past its end", what);
  }
}

/// Any number of a file's offsets may point at the same bytes. This keeps what is copied out of it
/// in proportion to its size.
class Allowance {
 public:
  explicit Allowance(std::uint64_t file_size, std::uint64_t ratio = 16)
      : left_((std::uint64_t{16} << 20) + file_size * ratio) {}

  void spend(std::uint64_t bytes) {
    if (bytes > left_) fail(Code::bad_plugin, "it is damaged: its parts overlap many times over");
    left_ -= bytes;
  }

 private:
  std::uint64_t left_;
};

/// `size` bytes from `offset` on. `what` names them, if they aren't all there.
inline std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                                std::string_view what) {
  check_within(bytes.size(), offset, size, what);
  return bytes.substr(offset, size);
}

/// The little-endian value or struct at `offset`.
template <class T>
T value_at(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  T value{};
  std::memcpy(&value, part_of(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

/// What `value_at` reads back. `value` must outlive it.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The string at `offset`, up to a NUL or the end.
inline std::string_view string_at(std::string_view bytes, std::uint64_t offset,
                                  std::string_view what) {
  check_within(bytes.size(), offset, 0, what);
  return bytes.substr(offset, bytes.find('\0', offset) - offset);
}

}  // namespace kerndock::image
