#include "image/checksum.hpp"

#include <algorithm>
#include <vector>

#include "base/hash.hpp"
#include "image/elf.hpp"

namespace kerndock::image {
namespace {

/// Where the run path's text is among the dynamic strings, as linked. Its size is 0 if it had none.
struct RunPath {
  std::uint64_t index = 0;
  std::uint64_t size = 0;
};

// After the library come a `RunPath`, the SHA-256 of both in hexadecimal, and this.
constexpr std::string_view checksum_mark = "kerndock sum 1\n";
constexpr std::size_t digit_count = 64;
constexpr std::size_t trailer_size = sizeof(RunPath) + digit_count + checksum_mark.size();

bool has_checksum(const ByteSource& library) {
  return library.size >= trailer_size &&
         library.read(library.size - checksum_mark.size(), checksum_mark.size()) == checksum_mark;
}

bool is_run_path(const Elf64_Dyn& entry) {
  return entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
}

const Elf64_Shdr& dynamic_section(const Elf& elf) {
  const Elf64_Shdr* section = elf.find(".dynamic");
  if (section == nullptr) fail(Code::bad_plugin, "it is damaged, or is not a shared library");
  return *section;
}

std::vector<Elf64_Dyn> dynamic_entries(const Elf& elf) {
  const std::string bytes = elf.contents(dynamic_section(elf));
  std::vector<Elf64_Dyn> entries;
  for (std::size_t at = 0; at + sizeof(Elf64_Dyn) <= bytes.size(); at += sizeof(Elf64_Dyn)) {
    entries.push_back(value_at<Elf64_Dyn>(bytes, at, "a dynamic entry"));
  }
  return entries;
}

/// Bytes that take the place of as many in a file.
struct Edit {
  void apply_to(std::string& piece, std::uint64_t piece_offset) const {
    const std::uint64_t start = std::max(offset, piece_offset);
    const std::uint64_t end = std::min(offset + bytes.size(), piece_offset + piece.size());
    if (start < end) bytes.copy(&piece[start - piece_offset], end - start, start - offset);
  }

  std::uint64_t offset = 0;
  std::string bytes;
};

/// In the order to apply them. What is not a library is refused, even with no path to remove.
std::vector<Edit> edits_to_remove(const RunPath& path, const ByteSource& library) {
  const Elf elf(library);
  const Elf64_Shdr& dynamic = dynamic_section(elf);
  if (path.size == 0) return {};
  const std::vector<Elf64_Dyn> entries = dynamic_entries(elf);
  std::string kept;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NULL) break;
    if (!is_run_path(entry) || entry.d_un.d_val != path.index) kept += bytes_of(entry);
  }
  kept.resize(entries.size() * sizeof(Elf64_Dyn));
  const std::uint64_t start = elf.section(dynamic.sh_link).sh_offset + path.index;
  check_within(library.size, dynamic.sh_offset, kept.size(), "its dynamic section");
  check_within(library.size, start, path.size, "its run path");
  return {{dynamic.sh_offset, kept}, {start, std::string(path.size, '\0')}};
}

/// `file` is a library and then a `RunPath`. It is summed as it would be with that path removed.
std::string sum_of(const ByteSource& file) {
  const ByteSource library{file.size - sizeof(RunPath), file.read};
  const auto path = value_at<RunPath>(file.read(library.size, sizeof(RunPath)), 0, "its checksum");
  const std::vector<Edit> edits = edits_to_remove(path, library);
  const auto read_edited = [&](std::uint64_t offset, std::size_t count) {
    std::string piece = file.read(offset, count);
    for (const Edit& edit : edits) edit.apply_to(piece, offset);
    return piece;
  };
  return sha256(ByteSource{file.size, read_edited});
}

}  // namespace

std::string with_checksum(std::string_view library) {
  if (has_checksum(ByteSource::of(library))) library.remove_suffix(trailer_size);
  const Elf elf(library);
  const std::string strings = elf.contents(elf.section(dynamic_section(elf).sh_link));
  RunPath path;
  for (const Elf64_Dyn& entry : dynamic_entries(elf)) {
    if (!is_run_path(entry)) continue;
    path = {entry.d_un.d_val, string_at(strings, entry.d_un.d_val, "its run path").size()};
  }
  std::string file;
  file.reserve(library.size() + trailer_size);
  file.append(library).append(bytes_of(path));
  const std::string sum = sum_of(ByteSource::of(file));
  file.append(sum).append(checksum_mark);
  return file;
}

void verify_checksum(const ByteSource& library) {
  if (!has_checksum(library)) return;
  const ByteSource summed{library.size - digit_count - checksum_mark.size(), library.read};
  if (sum_of(summed) == library.read(summed.size, digit_count)) return;
  fail(Code::bad_plugin,
       "it is damaged: its checksum is wrong. If a tool changed it on purpose, run `kerndock "
       "checksum` on it");
}

}  // namespace kerndock::image
