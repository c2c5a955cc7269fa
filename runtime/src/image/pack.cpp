#include "image/pack.hpp"

#include "image/bytes.hpp"

namespace kerndock::image {
namespace {

void put_number(std::string& bytes, std::uint64_t number) { bytes += bytes_of(number); }

void put_string(std::string& bytes, std::string_view string) {
  put_number(bytes, string.size());
  bytes += string;
}

std::uint64_t take_number(std::string_view& bytes) {
  const auto number = value_at<std::uint64_t>(bytes, 0, "a number");
  bytes.remove_prefix(sizeof number);
  return number;
}

std::string take_string(std::string_view& bytes) {
  const std::uint64_t size = take_number(bytes);
  std::string string(part_of(bytes, 0, size, "a string"));
  bytes.remove_prefix(size);
  return string;
}

}  // namespace

std::string pack_images(std::span<const Image> images) {
  std::string bytes;
  for (const Image& image : images) {
    put_number(bytes, image.kind == ImageKind::cubin ? 1 : 0);
    put_string(bytes, image.source);
    put_string(bytes, image.target);
    put_string(bytes, image.data);
    put_number(bytes, image.assembled_with ? 1 : 0);
    if (image.assembled_with) put_string(bytes, *image.assembled_with);
    put_number(bytes, image.symbols.size());
    for (const Symbol& symbol : image.symbols) {
      put_string(bytes, symbol.name);
      put_string(bytes, symbol.device_name);
      put_number(bytes, symbol.target_alignments.size());
      for (const std::uint32_t alignment : symbol.target_alignments) put_number(bytes, alignment);
    }
  }
  return bytes;
}

std::vector<Image> read_packed_images(std::string_view bytes) {
  std::vector<Image> images;
  while (!bytes.empty()) {
    Image& image = images.emplace_back();
    image.kind = take_number(bytes) != 0 ? ImageKind::cubin : ImageKind::ptx;
    image.source = take_string(bytes);
    image.target = take_string(bytes);
    image.own(take_string(bytes));
    if (take_number(bytes) != 0) image.assembled_with = take_string(bytes);
    for (std::uint64_t symbols = take_number(bytes); symbols > 0; --symbols) {
      Symbol& symbol = image.symbols.emplace_back();
      symbol.name = take_string(bytes);
      symbol.device_name = take_string(bytes);
      for (std::uint64_t count = take_number(bytes); count > 0; --count) {
        symbol.target_alignments.push_back(static_cast<std::uint32_t>(take_number(bytes)));
      }
    }
  }
  return images;
}

}  // namespace kerndock::image
