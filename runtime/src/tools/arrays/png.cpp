#include "tools/arrays/png.hpp"

#include <png.h>

#include <algorithm>
#include <new>

#include "base/fail.hpp"

namespace kerndock::tools {
namespace {

/// libpng's handler must not return. To unwind through libpng, in place of its `longjmp`, runs our
/// destructors.
[[noreturn]] void refuse_png(png_structp /*png*/, png_const_charp message) {
  fail(Code::io, "it is not a sound PNG: {}", message);
}

void pass_over_warning(png_structp /*png*/, png_const_charp /*message*/) {}

struct PngReader {
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse_png, pass_over_warning);
  png_infop info = png_create_info_struct(png);
};

struct PngWriter {
  PngWriter() = default;
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png, &info); }

  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse_png, pass_over_warning);
  png_infop info = png_create_info_struct(png);
};

void take_png_bytes(png_structp png, png_bytep target, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (rest.size() < count) png_error(png, "the file is cut short");
  std::copy_n(rest.begin(), count, target);
  rest.remove_prefix(count);
}

void add_png_bytes(png_structp png, png_bytep source, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(source, source + count);
}

void check_png_size(const PngReader& reader, std::size_t file_size) {
  constexpr std::size_t best_deflation = 1032;
  const std::size_t rows = png_get_image_height(reader.png, reader.info);
  const std::size_t cols = png_get_image_width(reader.png, reader.info);
  check_picture_size(rows, cols);
  if (rows * png_get_rowbytes(reader.png, reader.info) / best_deflation <= file_size) return;
  fail(Code::io, "it claims {} rows of {} pixels, which its {} bytes can't hold", rows, cols,
       file_size);
}

}  // namespace

Picture parse_png(std::string_view bytes, Reading reading) {
  if (!is_png(bytes)) fail(Code::io, "it is not a PNG");
  const PngReader reader;
  if (reader.info == nullptr) throw std::bad_alloc();
  png_structp png = reader.png;
  std::string_view rest = bytes;
  png_set_read_fn(png, &rest, take_png_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  // Text and profiles are compressed too. This passes over all but the pixels, unread.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png, reader.info);
  check_png_size(reader, bytes.size());

  png_set_expand(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);
  Picture picture{png_get_image_height(png, reader.info), png_get_image_width(png, reader.info),
                  Channels{png_get_channels(png, reader.info)}};
  if (png_get_bit_depth(png, reader.info) == 16) picture.white = 65535;
  if (reading == Reading::header) return picture;

  const std::size_t row_bytes = png_get_rowbytes(png, reader.info);
  std::vector<unsigned char> packed(picture.rows * row_bytes);
  for (std::size_t row = 0; row < passes * picture.rows; ++row) {
    png_read_row(png, &packed[row % picture.rows * row_bytes], nullptr);
  }
  png_read_end(png, nullptr);
  picture.unpack(packed.data());
  return picture;
}

std::string to_png(const Picture& picture) {
  const PngWriter writer;
  if (writer.info == nullptr) throw std::bad_alloc();
  png_structp png = writer.png;
  std::string bytes;
  png_set_write_fn(png, &bytes, add_png_bytes, [](png_structp /*flushed*/) {});
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  const int kind = (picture.channels.has_colour() ? PNG_COLOR_MASK_COLOR : 0) |
                   (picture.channels.has_alpha() ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_IHDR(png, writer.info, picture.cols, picture.rows, picture.white > 255 ? 16 : 8, kind,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, writer.info);
  const std::vector<unsigned char> packed = picture.pack();
  for (std::size_t at = 0; at < packed.size(); at += packed.size() / picture.rows) {
    png_write_row(png, &packed[at]);
  }
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace kerndock::tools
