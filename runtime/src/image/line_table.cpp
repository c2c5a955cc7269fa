#include "image/line_table.hpp"

#include "image/bytes.hpp"

namespace kerndock::image {
namespace {

constexpr std::string_view table_name = "the line table";
constexpr std::size_t longest_path = 4096;

/// By offset in .debug_line, the symbol that the address there belongs to.
std::map<std::uint64_t, std::size_t> read_relocations(const Elf& cubin) {
  std::map<std::uint64_t, std::size_t> symbols;
  for (const auto& [name, size] : {std::pair{".rel.debug_line", sizeof(Elf64_Rel)},
                                   std::pair{".rela.debug_line", sizeof(Elf64_Rela)}}) {
    const Elf64_Shdr* section = cubin.find(name);
    const std::string entries = section != nullptr ? cubin.contents(*section) : "";
    for (std::size_t at = 0; at < entries.size(); at += size) {
      const auto relocation = value_at<Elf64_Rel>(entries, at, table_name);
      symbols[relocation.r_offset] = ELF64_R_SYM(relocation.r_info);
    }
  }
  return symbols;
}

/// Runs the little program that the table is stored as.
class LineProgram {
 public:
  LineProgram(std::string bytes, std::map<std::uint64_t, std::size_t> symbols)
      : bytes_(std::move(bytes)), symbols_(std::move(symbols)) {}

  LineTable run() && {
    while (at_ < bytes_.size()) {
      const std::uint64_t length = take<std::uint32_t>();
      const std::uint64_t end = at_ + length;
      if (read_header()) {
        while (at_ < end) step(take<std::uint8_t>());
      }
      if (at_ > end) fail(Code::bad_plugin, "it is damaged: a part of {} overruns", table_name);
      at_ = end;
    }
    return std::move(table_);
  }

 private:
  struct Row {
    std::size_t symbol = 0;
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::uint64_t line = 1;
  };

  template <class T>
  T take() {
    at_ += sizeof(T);
    return value_at<T>(bytes_, at_ - sizeof(T), table_name);
  }

  std::uint64_t take_leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = take<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    fail(Code::bad_plugin, "it is damaged: {} has a number that is too long", table_name);
  }

  std::string take_string() {
    const std::string_view string = string_at(bytes_, at_, table_name);
    if (string.size() > longest_path) {
      fail(Code::bad_plugin, "it is damaged: {} has a path that is too long", table_name);
    }
    at_ += string.size() + 1;
    return std::string(string);
  }

  /// Returns whether this is a version that can be read.
  bool read_header() {
    const auto version = take<std::uint16_t>();
    if (version < 2 || version > 4) return false;
    const std::uint64_t length = take<std::uint32_t>();
    const std::uint64_t program = at_ + length;
    instruction_size_ = take<std::uint8_t>();
    at_ += version == 4 ? 2 : 1;
    line_base_ = take<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): it is a number
    line_range_ = take<std::uint8_t>();
    operand_counts_.assign(take<std::uint8_t>(), 0);
    for (std::size_t op = 1; op < operand_counts_.size(); ++op) {
      operand_counts_[op] = take<std::uint8_t>();
    }
    read_files();
    if (at_ > program) {
      fail(Code::bad_plugin, "it is damaged: {} has too short a header", table_name);
    }
    at_ = program;
    return line_range_ != 0 && !operand_counts_.empty();
  }

  void read_files() {
    std::vector<std::string> folders{""};
    for (std::string name; !(name = take_string()).empty();) folders.push_back(name + "/");
    files_ = {""};
    for (std::string name; !(name = take_string()).empty();) {
      const std::uint64_t folder = take_leb128();
      files_.push_back(folder < folders.size() && name[0] != '/' ? folders[folder] + name : name);
      allowance_.spend(files_.back().size());
      take_leb128();  // Its time,
      take_leb128();  // and its size.
    }
  }

  void step(std::size_t op) {
    if (op >= operand_counts_.size()) {
      const std::size_t special = op - operand_counts_.size();
      row_.address += special / line_range_ * instruction_size_;
      row_.line += line_base_ + special % line_range_;
      return emit();
    }
    switch (op) {
      case 0: return step_extended();
      case 1: return emit();
      case 2: row_.address += take_leb128() * instruction_size_; return;
      case 3: row_.line += take_leb128(true); return;
      case 4: row_.file = take_leb128(); return;
      case 8:
        row_.address += (255 - operand_counts_.size()) / line_range_ * instruction_size_;
        return;
      case 9: row_.address += take<std::uint16_t>(); return;
      default:
        for (int i = 0; i < operand_counts_[op]; ++i) take_leb128();
    }
  }

  void step_extended() {
    const std::uint64_t length = take_leb128();
    const std::string_view body = part_of(bytes_, at_, length, table_name);
    if (body.starts_with('\1')) row_ = {};
    if (body.starts_with('\2')) row_ = {symbols_[at_ + 1], 0, row_.file, row_.line};
    at_ += length;
  }

  void emit() {
    if (row_.file >= files_.size()) return;
    allowance_.spend(files_[row_.file].size());
    table_[row_.symbol][row_.address] = {files_[row_.file], static_cast<std::int64_t>(row_.line)};
  }

  std::string bytes_;
  Allowance allowance_{bytes_.size(), 256};  ///< One byte may stand for a row, which has a path.
  std::map<std::uint64_t, std::size_t> symbols_;
  std::uint64_t at_ = 0;
  std::uint64_t instruction_size_ = 1;
  std::int64_t line_base_ = 0;
  std::size_t line_range_ = 1;
  std::vector<std::uint8_t> operand_counts_;
  std::vector<std::string> files_;
  Row row_;
  LineTable table_;
};

}  // namespace

LineTable read_line_table(const Elf& cubin) {
  const Elf64_Shdr* section = cubin.find(".debug_line");
  if (section == nullptr) return {};
  return LineProgram(cubin.contents(*section), read_relocations(cubin)).run();
}

}  // namespace kerndock::image
