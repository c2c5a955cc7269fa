#include "image/elf.hpp"

#include <algorithm>
#include <utility>

namespace kerndock::image {

Elf::Elf(ByteSource file) : file_(std::move(file)) {
  const std::string start = file_.read(0, std::min<std::uint64_t>(file_.size, sizeof header_));
  if (!is_elf(start)) fail(Code::bad_plugin, "it is not an ELF file");
  header_ = value_at<Elf64_Ehdr>(start, 0, "the ELF header");
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    fail(Code::bad_plugin, "it is not a 64-bit little-endian ELF file");
  }
  if (header_.e_shnum == 0) return;

  const std::string table =
      read(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr), "the section table");
  sections_.resize(header_.e_shnum);
  std::memcpy(sections_.data(), table.data(), table.size());
  section_names_ = contents(section(header_.e_shstrndx));
  for (const Elf64_Shdr& each : sections_) allowance_.spend(name_of(each).size());
}

std::string Elf::read(std::uint64_t offset, std::uint64_t count, std::string_view what) const {
  check_within(file_.size, offset, count, what);
  allowance_.spend(count);
  return file_.read(offset, count);
}

const Elf64_Shdr& Elf::section(std::size_t index) const {
  check_within(sections_.size(), index, 1, "a section that it refers to");
  return sections_[index];
}

std::string_view Elf::name_of(const Elf64_Shdr& section) const {
  return string_at(section_names_, section.sh_name, "a section's name");
}

const Elf64_Shdr* Elf::find(std::string_view name) const {
  for (const Elf64_Shdr& section : sections_) {
    if (name_of(section) == name) return &section;
  }
  return nullptr;
}

std::string Elf::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : read(section.sh_offset, section.sh_size, "a section");
}

std::vector<Elf::Symbol> Elf::symbols() const {
  std::vector<Symbol> symbols;
  const Elf64_Shdr* table = find(".symtab");
  if (table == nullptr) return symbols;
  const std::string entries = contents(*table);
  const std::string names = contents(section(table->sh_link));
  for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= entries.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = value_at<Elf64_Sym>(entries, at, "a symbol");
    symbols.push_back({std::string(string_at(names, entry.st_name, "a symbol's name")), entry});
    allowance_.spend(symbols.back().name.size());
  }
  return symbols;
}

}  // namespace kerndock::image
