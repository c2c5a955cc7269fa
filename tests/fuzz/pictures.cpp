#include "fuzz/pictures.hpp"

#include "fuzz/parsers.hpp"
#include "support/png_file.hpp"
#include "tools/arrays/pictures.hpp"
#include "tools/arrays/png.hpp"
#include "tools/arrays/pnm.hpp"

namespace kerndock::test {
namespace {

/// Otherwise nearly every change would be refused for its checksum.
std::string with_sound_checksums(std::string_view bytes) {
  std::string mended(bytes.substr(0, 8));
  for (bytes.remove_prefix(mended.size()); bytes.size() >= 12;) {
    std::size_t size = 0;
    for (const char byte : bytes.substr(0, 4)) size = size << 8 | static_cast<unsigned char>(byte);
    if (size > bytes.size() - 12) break;
    mended += png_chunk(bytes.substr(4, 4), bytes.substr(8, size));
    bytes.remove_prefix(size + 12);
  }
  return mended.append(bytes);
}

void use_picture(const tools::Picture& picture, const tools::Picture& again) {
  expect(picture.samples.size() == picture.sample_count(), "its shape covers its samples");
  expect(again.samples == picture.samples && again.cols == picture.cols, "it reads back the same");
  tools::Pictures().to_array(picture, {type_named("u8x4"), 2});
}

}  // namespace

void read_png(std::string_view bytes) {
  const tools::Picture picture = tools::parse_png(with_sound_checksums(bytes));
  use_picture(picture, tools::parse_png(tools::to_png(picture)));
}

void read_pnm(std::string_view bytes) {
  const tools::Picture picture = tools::parse_pnm(bytes);
  use_picture(picture, tools::parse_pnm(tools::to_pnm(picture)));
}

std::vector<std::string> png_seeds() {
  const std::string palette = png_chunk("PLTE", "abcdef") + png_chunk("tRNS", "\x7f");
  return {png_file({2, 1, 8, 0}, {0, 1, 2}), png_file({1, 1, 16, 6}, {4, 1, 2, 3, 4, 5, 6, 7, 8}),
          png_file({3, 1, 1, 3}, {0, 0xa0}, palette),
          png_file({2, 2, 8, 0, true}, {0, 1, 0, 2, 0, 3, 4}, png_chunk("tEXt", "a"))};
}

std::vector<std::string> pnm_seeds() {
  return {"P5\n2 2\n255\nabcd", "P6 # one\r\n1 1 # two\r\n30000\r\nabcdef", "P5\t1\t1\t99#\na\n"};
}

}  // namespace kerndock::test
