#include "image/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "image/bytes.hpp"
#include "image/cubin.hpp"
#include "image/ptx.hpp"

namespace kerndock::image {
namespace {

constexpr std::string_view magic = "\x50\xed\x55\xba";
constexpr std::uint64_t most_shrinkage = 64;

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t contents_size;
};

struct EntryHeader {
  static constexpr std::uint16_t ptx = 1;
  static constexpr std::uint16_t cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000;
  static constexpr std::uint64_t zstd = 0x8000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t compressed_size;
  std::array<std::uint32_t, 5> unread;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t decompressed_size;
};

[[noreturn]] void refuse_compressed() {
  fail(Code::bad_plugin, "it is damaged: an image doesn't decompress to the size that it claims");
}

std::string from_lz4(std::string_view packed, std::uint64_t size) {
  constexpr std::uint64_t best_ratio = 255;
  if (size > packed.size() * best_ratio || packed.size() > max_decompressed_bytes) {
    refuse_compressed();
  }
  std::string bytes(size, '\0');
  const int done = LZ4_decompress_safe(packed.data(), bytes.data(), static_cast<int>(packed.size()),
                                       static_cast<int>(size));
  if (done < 0 || static_cast<std::uint64_t>(done) != size) refuse_compressed();
  return bytes;
}

/// It grows the result as data comes, so a false claim costs no memory.
std::string from_zstd(std::string_view packed, std::uint64_t size) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  std::string chunk(ZSTD_DStreamOutSize(), '\0');
  std::string bytes;
  for (std::size_t wanted = 1; wanted != 0;) {
    ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
    wanted = ZSTD_decompressStream(context.get(), &output, &input);
    bytes.append(chunk, 0, output.pos);
    const bool starved = wanted != 0 && output.pos == 0 && input.pos == input.size;
    if (ZSTD_isError(wanted) != 0 || starved || bytes.size() > size) refuse_compressed();
  }
  if (bytes.size() != size) refuse_compressed();
  return bytes;
}

std::string payload_of(const EntryHeader& entry, std::string_view padded, std::uint64_t& room) {
  if ((entry.flags & (EntryHeader::lz4 | EntryHeader::zstd)) == 0) return std::string(padded);
  if (entry.decompressed_size > max_decompressed_bytes) {
    fail(Code::bad_plugin, "an image would decompress to {} bytes, but the limit is {}",
         entry.decompressed_size, max_decompressed_bytes);
  }
  if (entry.decompressed_size > room) {
    fail(Code::bad_plugin,
         "its images would decompress to more than {} bytes and {} times its size, which is the "
         "limit",
         max_decompressed_bytes, most_shrinkage);
  }
  room -= entry.decompressed_size;
  const std::string_view packed = part_of(padded, 0, entry.compressed_size, "an image");
  return ((entry.flags & EntryHeader::lz4) != 0 ? from_lz4 : from_zstd)(packed,
                                                                        entry.decompressed_size);
}

Image make_image(std::string bytes, const std::string& source) {
  const bool is_cubin = Elf::is_elf(bytes);
  if (!is_cubin) bytes.resize(std::min(bytes.find('\0'), bytes.size()));
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  Image image{is_cubin ? ImageKind::cubin : ImageKind::ptx, source,
              (is_cubin ? parse_cubin(bytes).target : parse_ptx(bytes).target).name()};
  image.own(std::move(bytes));
  return image;
}

/// `room` is how many more bytes may be decompressed.
void unpack_entries(std::string_view rest, const std::string& source, std::uint64_t& room,
                    std::vector<Image>& images) {
  while (!rest.empty()) {
    const auto entry = value_at<EntryHeader>(rest, 0, "an image's header");
    if (entry.header_size < sizeof entry) {
      fail(Code::bad_plugin, "it is damaged: a header is too short");
    }
    const std::string_view padded = part_of(rest, entry.header_size, entry.padded_size, "an image");
    if (entry.kind == EntryHeader::ptx || entry.kind == EntryHeader::cubin) {
      images.push_back(make_image(payload_of(entry, padded, room), source));
    }
    rest.remove_prefix(entry.header_size + padded.size());
  }
}

}  // namespace

std::vector<Image> unpack_images(std::string_view bytes, const std::string& source) {
  if (!bytes.starts_with(magic)) return {make_image(std::string(bytes), source)};
  std::vector<Image> images;
  std::uint64_t room = max_decompressed_bytes + most_shrinkage * bytes.size();
  // Several may follow one another, as they do in a program's .nv_fatbin section.
  while (bytes.starts_with(magic)) {
    const auto header = value_at<FatbinHeader>(bytes, 0, "the fatbin's header");
    const std::size_t start = std::max<std::size_t>(header.header_size, sizeof header);
    unpack_entries(part_of(bytes, start, header.contents_size, "the fatbin"), source, room, images);
    bytes.remove_prefix(
        std::min(bytes.find_first_not_of('\0', start + header.contents_size), bytes.size()));
  }
  if (images.empty()) fail(Code::bad_plugin, "the fatbin holds no cubin and no PTX");
  return images;
}

}  // namespace kerndock::image
