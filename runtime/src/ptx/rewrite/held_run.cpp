#include "ptx/rewrite/held_run.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ptx/print.hpp"

namespace kerndock::ptx {

const char* const HeldRun::common_registers =
    ".reg .b16 $kd_b16; .reg .b32 $kd_b32, $kd_high, $kd_thread, $kd_zero; .reg .b64 $kd_b64;\n";

/// One of the values that a load or a store moves.
struct HeldRun::Lane {
  std::string guard;  ///< With its `@`, or empty.
  std::string_view type;
  std::string operand;
  std::uint64_t offset;
  std::uint64_t register_bits;  ///< 0 for a constant.

  [[nodiscard]] std::uint64_t bits() const { return 8 * size_of_type(type); }
};

std::string HeldRun::word(std::uint64_t offset) const {
  return text("$kd_run{}_{}", range, offset / 4);
}

std::string HeldRun::declare() const {
  std::string code;
  for (std::uint32_t offset = 0; offset < bytes; offset += 4) {
    code += text(".reg .b32 {0}; mov.b32 {0}, 0;\n", word(offset));
  }
  return code;
}

std::string HeldRun::transfer(bool is_store) const {
  std::string code = text(
      "ld.param.u64 $kd_b64, [{}]; cvta.to.global.u64 $kd_b64, $kd_b64;\n"
      "mad.wide.u32 $kd_b64, $kd_thread, {}, $kd_b64;\n",
      pointer, bytes);
  const std::uint32_t piece = std::min(bytes, 16U);
  const std::string type = piece > 4 ? text("v{}.b32", piece / 4) : text("u{}", 8 * piece);
  for (std::uint32_t start = 0; start < bytes; start += piece) {
    std::vector<std::string> names;
    for (std::uint32_t offset = 0; offset < piece; offset += 4) {
      names.push_back(word(start + offset));
    }
    const std::string data = piece > 4 ? "{" + join(names, ", ") + "}" : names.front();
    code += is_store ? text("st.global.{} [$kd_b64+{}], {};\n", type, start, data)
                     : text("ld.global.{} {}, [$kd_b64+{}];\n", type, data, start);
  }
  return code;
}

std::string HeldRun::read(const Lane& lane) const {
  const char sign = lane.type.starts_with('s') ? 's' : 'u';
  std::string code;
  if (lane.bits() == 64) {
    code = text("mov.b64 $kd_b64, {{{}, {}}};\n", word(lane.offset), word(lane.offset + 4));
  } else {
    code = lane.bits() == 32 ? text("mov.b32 $kd_b32, {};\n", word(lane.offset))
                             : text("bfe.{}32 $kd_b32, {}, {}, {};\n", sign, word(lane.offset),
                                    lane.offset % 4 * 8, lane.bits());
    if (lane.register_bits != 32) {
      code += text("cvt.{0}{1}.{0}32 $kd_b{1}, $kd_b32;\n", sign, lane.register_bits);
    }
  }
  return code + text("{0} mov.b{1} {2}, $kd_b{1};\n", lane.guard, lane.register_bits, lane.operand);
}

// The next body must find a plain value, as it would in memory. If the assembler saw where that
// came from, it might contract a product of this body with a sum of the next, or fold a constant
// through an approximation, and either changes bits. An `or` with a zero that it can't see prevents
// both. Two of `xor` would cancel.
std::string HeldRun::write(const Lane& lane) const {
  const bool is_constant = lane.register_bits == 0;
  const std::uint64_t bits =
      is_constant ? std::max<std::uint64_t>(lane.bits(), 32) : lane.register_bits;
  const std::string type =
      is_constant && lane.bits() >= 32 ? std::string(lane.type) : text("b{}", bits);
  std::string code = text("mov.{} $kd_b{}, {};\n", type, bits, lane.operand);
  if (bits == 16) code += "cvt.u32.u16 $kd_b32, $kd_b16;\n";
  if (bits == 64) code += "mov.b64 {$kd_b32, $kd_high}, $kd_b64;\n";
  if (lane.bits() < 32) {
    return code + text(
                      "or.b32 $kd_b32, $kd_b32, $kd_zero;\n"
                      "{0} bfi.b32 {1}, $kd_b32, {1}, {2}, {3};\n",
                      lane.guard, word(lane.offset), lane.offset % 4 * 8, lane.bits());
  }
  code += text("{} or.b32 {}, $kd_b32, $kd_zero;\n", lane.guard, word(lane.offset));
  if (lane.bits() == 32) return code;
  return code + text("{} or.b32 {}, $kd_high, $kd_zero;\n", lane.guard, word(lane.offset + 4));
}

std::string HeldRun::in_place_of(const Instruction& instruction, const RunAccess& access) const {
  const bool is_store = instruction.opcode == "st";
  const Operand& data = instruction.operands[is_store ? 1 : 0];
  const std::string_view type = instruction.types().front();
  std::string code;
  for (std::size_t i = 0; i < access.register_bytes.size(); ++i) {
    const Lane lane{instruction.guard ? "@" + print(*instruction.guard) : "", type,
                    print(data.kind == Operand::Kind::vector ? data.items[i] : data),
                    access.offset + i * size_of_type(type), 8 * access.register_bytes[i]};
    code += is_store ? write(lane) : read(lane);
  }
  return code;
}

}  // namespace kerndock::ptx
