#pragma once

// PNG files made by the format's own rules, with no library.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::test {

struct PngHeader {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  char depth = 0;
  char colour_type = 0;  ///< 0 for grey, 2 for colour and 3 for a palette; and 4 more with alpha.
  bool is_interlaced = false;
};

inline std::string big_endian(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

inline std::string png_chunk(std::string_view name, std::string_view data) {
  const std::string body = std::string(name).append(data);
  std::uint32_t crc = ~0U;
  for (const char byte : body) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 != 0 ? 0xedb88320 : 0);
  }
  return big_endian(data.size()) + body + big_endian(~crc);
}

/// Each of `lines` starts with its filter. They are stored in one block, with no compression.
inline std::string png_file(const PngHeader& header, const std::vector<unsigned char>& lines,
                            const std::string& other_chunks = "") {
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const unsigned char byte : lines) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  const std::size_t size = lines.size();
  std::string data{'\x78',
                   '\x01',
                   '\x01',
                   static_cast<char>(size),
                   static_cast<char>(size >> 8),
                   static_cast<char>(~size),
                   static_cast<char>(~size >> 8)};
  data.append(lines.begin(), lines.end()).append(big_endian(high << 16 | low));
  const std::string kinds{header.depth, header.colour_type, 0, 0,
                          static_cast<char>(header.is_interlaced)};
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big_endian(header.width) + big_endian(header.height) + kinds) +
         other_chunks + png_chunk("IDAT", data) + png_chunk("IEND", "");
}

}  // namespace kerndock::test
