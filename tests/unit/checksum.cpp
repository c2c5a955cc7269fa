#include "image/checksum.hpp"

#include <elf.h>

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "image/bytes.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using namespace std::string_literals;
using image::bytes_of;

constexpr std::string_view run_path = "/opt/a/folder/of/libraries";
constexpr std::uint64_t run_path_index = 10;

/// The least of a library. Its strings start at `offset`, and its dynamic section follows them.
std::string library_at(std::size_t offset, bool has_run_path) {
  const std::string strings =
      text("{}{}{}", "\0.dynamic\0"s,
           has_run_path ? std::string(run_path) : std::string(run_path.size(), '\0'), '\0');
  std::array<Elf64_Dyn, 3> entries{{{DT_RUNPATH, {run_path_index}}, {DT_FLAGS, {DF_BIND_NOW}}}};
  if (!has_run_path) entries = {{entries[1]}};

  std::array<Elf64_Shdr, 2> sections{};
  sections[0].sh_offset = offset;
  sections[0].sh_size = strings.size();
  sections[1].sh_name = 1;
  sections[1].sh_offset = offset + strings.size();
  sections[1].sh_size = sizeof entries;

  Elf64_Ehdr header{};
  std::copy_n(ELFMAG, SELFMAG, std::begin(header.e_ident));
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_shoff = sections[1].sh_offset + sizeof entries;
  header.e_shnum = sections.size();
  return text("{}{}{}{}{}", bytes_of(header), std::string(offset - sizeof header, 'x'), strings,
              bytes_of(entries), bytes_of(sections));
}

TEST_CASE("a library is summed as if it had no run path, wherever that lies") {
  const std::string place(bytes_of(std::array<std::uint64_t, 2>{run_path_index, run_path.size()}));
  // A file is summed in pieces, and these offsets cut the path and its entry at every byte.
  for (std::size_t offset = 65536 - 100; offset <= 65536; ++offset) {
    CAPTURE(offset);
    const std::string linked = library_at(offset, true);
    const std::string installed = library_at(offset, false);
    const std::string trailer = text("{}{}kerndock sum 1\n", place, sha256(installed + place));
    CHECK(image::with_checksum(linked) == linked + trailer);
    CHECK_NOTHROW(image::verify_checksum(ByteSource::of(linked + trailer)));
    CHECK_NOTHROW(image::verify_checksum(ByteSource::of(installed + trailer)));

    std::string damaged = linked + trailer;
    damaged[offset + run_path_index + run_path.size()] = 'x';
    CHECK_REFUSED(image::verify_checksum(ByteSource::of(damaged)), bad_plugin, "checksum is wrong");
  }
}

TEST_CASE("a checksum whose run path lies outside the library is refused") {
  using Place = std::array<std::uint64_t, 2>;
  constexpr std::uint64_t huge = std::uint64_t{1} << 40;
  for (const Place& place : {Place{run_path_index, huge}, Place{huge, run_path.size()}}) {
    const std::string library = text("{}{}{}kerndock sum 1\n", library_at(4096, true),
                                     bytes_of(place), std::string(64, '0'));
    CHECK_REFUSED(image::verify_checksum(ByteSource::of(library)), bad_plugin, "its run path");
  }
}

TEST_CASE("a checksum whose dynamic section lies outside the library is refused") {
  std::string library = image::with_checksum(library_at(4096, true));
  const std::uint64_t at =
      image::value_at<Elf64_Ehdr>(library, 0, "the header").e_shoff + sizeof(Elf64_Shdr);
  auto dynamic = image::value_at<Elf64_Shdr>(library, at, "the section");
  dynamic.sh_type = SHT_NOBITS;  // Any other kind is refused sooner, when it is read.
  dynamic.sh_offset = std::uint64_t{1} << 40;
  library.replace(at, sizeof dynamic, bytes_of(dynamic));
  CHECK_REFUSED(image::verify_checksum(ByteSource::of(library)), bad_plugin, "its dynamic section");
}

TEST_CASE("a library is verified whole, and read in small pieces") {
  const std::string library = image::with_checksum(library_at(std::size_t{8} << 20, true));
  std::size_t largest = 0;
  std::size_t total = 0;
  image::verify_checksum({library.size(), [&](std::uint64_t offset, std::size_t count) {
                            largest = std::max(largest, count);
                            total += count;
                            return library.substr(offset, count);
                          }});
  CHECK(largest <= 65536);
  CHECK(total >= library.size());
}

}  // namespace
}  // namespace kerndock::test
