#pragma once

// Reading the sections and symbols of an ELF file.

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_source.hpp"
#include "image/bytes.hpp"

namespace kerndock::image {

/// A 64-bit little-endian ELF file: a plugin, an object file or a cubin. It reads only the parts
/// that are asked for, and throws if one is damaged.
class Elf {
 public:
  struct Symbol {
    std::string name;
    Elf64_Sym entry;
  };

  explicit Elf(ByteSource file);
  /// `bytes` must outlive it.
  explicit Elf(std::string_view bytes) : Elf(ByteSource::of(bytes)) {}

  static bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  [[nodiscard]] const Elf64_Shdr& section(std::size_t index) const;
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& section) const;
  /// The first section called `name`, or null.
  [[nodiscard]] const Elf64_Shdr* find(std::string_view name) const;
  /// Empty for a section that takes no room in the file.
  [[nodiscard]] std::string contents(const Elf64_Shdr& section) const;

  /// The symbol table, in its own order.
  [[nodiscard]] std::vector<Symbol> symbols() const;

 private:
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t count,
                                 std::string_view what) const;

  ByteSource file_;
  mutable Allowance allowance_{file_.size};
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  std::string section_names_;
};

}  // namespace kerndock::image
