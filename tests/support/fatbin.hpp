#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace kerndock::test {

enum class Packing : std::uint64_t { none = 0, lz4 = 0x2000, zstd = 0x8000 };

template <class T>
void put_at(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes.at(offset), &value, sizeof value);
}

/// A fatbin of one PTX image, which claims that `payload` unpacks to `claimed` bytes.
inline std::string fatbin_of(std::string_view payload, Packing packing, std::uint64_t claimed) {
  constexpr std::size_t entry = 16;
  constexpr std::uint32_t entry_size = 64;
  std::string bytes(entry + entry_size, '\0');
  put_at<std::uint64_t>(bytes, 0, 0x0010'0001'ba55'ed50);
  put_at<std::uint64_t>(bytes, 8, entry_size + payload.size());
  put_at<std::uint16_t>(bytes, entry, 1);
  put_at(bytes, entry + 4, entry_size);
  put_at<std::uint64_t>(bytes, entry + 8, payload.size());
  put_at<std::uint32_t>(bytes, entry + 16, payload.size());
  put_at(bytes, entry + 40, packing);
  put_at(bytes, entry + 56, claimed);
  return bytes.append(payload);
}

}  // namespace kerndock::test
