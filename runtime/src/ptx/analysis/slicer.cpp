#include "ptx/analysis/slicer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "ptx/analysis/clues.hpp"
#include "ptx/analysis/obstacles.hpp"

namespace kerndock::ptx {
namespace {

using Kind = Slice::Kind;
using Operation = Slice::Operation;
using Slot = Slice::Slot;

constexpr std::pair<std::string_view, Kind> plain_arithmetic[] = {
    {"mov", Kind::copy},       {"cvta", Kind::copy},   {"add", Kind::add},
    {"sub", Kind::subtract},   {"div", Kind::divide},  {"rem", Kind::remainder},
    {"min", Kind::min},        {"max", Kind::max},     {"and", Kind::bit_and},
    {"or", Kind::bit_or},      {"xor", Kind::bit_xor}, {"shl", Kind::shift_left},
    {"shr", Kind::shift_right}};

class Slicer {
 public:
  Slicer(const Module& module, const Function& kernel, const Body& body, const Usage& usage)
      : module_(module), kernel_(kernel), body_(body), usage_(usage) {
    slice_.values.resize(Slice::unknown + 1);
  }

  Slice cut() && {
    const std::size_t end = body_.blocks.size();
    std::vector<std::size_t> starts;
    for (const Block& block : body_.blocks) {
      starts.push_back(slice_.operations.size());
      for (const Step& step : block.steps) {
        lower(step.instruction, block.targets.empty() ? end : block.targets.front());
      }
      guard_ = constant(1);
      if (block.next != starts.size()) act(Kind::jump).number = number_of(block.next.value_or(end));
    }
    starts.push_back(slice_.operations.size());
    keep_what_matters(slice_, starts);
    return std::move(slice_);
  }

 private:
  static std::int64_t number_of(std::size_t place) { return static_cast<std::int64_t>(place); }

  void lower(const Instruction& instruction, std::size_t target) {
    guard_ = constant(1);
    if (instruction.guard) guard_ = slot_of(*instruction.guard);
    const std::string& opcode = instruction.opcode;
    if (opcode == "bra" || is_return(instruction)) {
      act(Kind::jump).number = number_of(target);
    }
    if (opcode == "trap" || callee_of(instruction) == "__assertfail") act(Kind::trap);
    if (opcode.ends_with("mma") || instruction.has("down") || instruction.has("bfly")) {
      act(Kind::exchange);
    }
    if (opcode.starts_with("bar") && instruction.has("red")) slice_.reduces_at_barrier = true;
    if (const auto found = usage_.accesses.find(&instruction); found != usage_.accesses.end()) {
      for (const Access& access : found->second) lower(instruction, access);
    }
    if (!has_destination(instruction)) return;

    const Operand& destination = instruction.operands.front();
    const std::size_t first = slice_.operations.size();
    const Slot result =
        destination.kind == Operand::Kind::name ? compute(instruction) : Slice::unknown;
    for (const std::string_view name : names_in(destination)) {
      const Slot to = slot_named(name);
      if (!registers_.contains(to)) continue;
      if (slice_.operations.size() == first || slice_.operations.back().to != result) {
        act(Kind::copy).a = result;
      }
      slice_.operations.back().to = to;
      slice_.operations.back().guard = guard_;
    }
  }

  void lower(const Instruction& instruction, const Access& access) {
    if (!is_watched(access)) return;
    // Each of a matrix's lines falls to one lane.
    const Tile& tile = access.tile;
    Slot address = slot_of(*access.address);
    std::int64_t lines = tile.lines;
    if (lines != 0) {
      const Slot pitch = tile.pitch == nullptr ? constant(tile.line_bytes)
                                               : make(Kind::multiply, slot_of(*tile.pitch),
                                                      constant(tile.element_bytes), 32, true);
      address = make(Kind::add, address, make(Kind::multiply, Slice::lane, pitch));
    }
    if (instruction.opcode.ends_with("matrix") && !instruction.has("x4")) {
      lines = instruction.has("x2") ? 16 : 8;
    }
    const Slot guard =
        lines == 0 ? guard_
                   : make(Kind::bit_and, guard_, make(Kind::less, Slice::lane, constant(lines)), 1);

    Operation made{access.reads ? Kind::read : Kind::write};
    if (access.is_atomic()) made.kind = Kind::atomic;
    made.a = address;
    made.guard = guard;
    made.bits = access.bases == std::set{shared_base} ? 32 : 64;
    made.bytes = static_cast<std::uint8_t>(access.bytes);
    made.number = access.address->items.front().offset;
    made.base = *access.bases.begin();
    for (std::uint64_t done = 0; done == 0 || done < tile.line_bytes; done += access.bytes) {
      slice_.operations.push_back(made);
      made.number += made.bytes;
    }
  }

  /// Returns the slot of its result.
  Slot compute(const Instruction& instruction) {
    const std::vector<std::string_view> types = instruction.types();
    if (types.empty() || integer_bits(types.front()) == 0 || integer_bits(types.back()) == 0 ||
        instruction.has("sat") || instruction.has("relu")) {
      return Slice::unknown;
    }
    const unsigned bits = integer_bits(types.back());
    const bool is_signed = types.back().starts_with('s');
    const auto typed = [&](Kind kind, Slot a, Slot b) { return make(kind, a, b, bits, is_signed); };
    if (const auto loaded = parameter_loaded(kernel_, instruction)) {
      return typed(Kind::copy, static_cast<Slot>(*loaded), Slice::unknown);
    }
    const auto [a, b, c, d] = inputs_of(instruction);
    const std::string& opcode = instruction.opcode;
    for (const auto& [name, kind] : plain_arithmetic) {
      if (opcode == name) return typed(kind, a, b);
    }
    if (opcode == "mul" || opcode == "mad" ||
        ((opcode == "mul24" || opcode == "mad24") && instruction.has("lo"))) {
      const Slot product =
          typed(instruction.has("hi") ? Kind::multiply_high : Kind::multiply, a, b);
      return opcode.starts_with("mad") ? make(Kind::add, product, c) : product;
    }
    if (opcode == "cvt") {
      return make(Kind::copy, typed(Kind::copy, a, b), b, integer_bits(types.front()),
                  types.front().starts_with('s'));
    }
    if (opcode == "neg") return typed(Kind::subtract, constant(0), a);
    if (opcode == "abs") return typed(Kind::max, a, typed(Kind::subtract, constant(0), a));
    if (opcode == "not") return typed(Kind::bit_xor, a, constant(-1));
    if (opcode == "setp") return compare(instruction, a, b, c, bits, is_signed);
    if (opcode == "selp") {
      const Slot chosen = typed(Kind::select, a, b);
      slice_.operations.back().c = c;
      return chosen;
    }
    const auto ones = [&](Slot count) {
      return make(Kind::subtract, make(Kind::shift_left, constant(1), count, 32), constant(1));
    };
    if (opcode == "bfe" && !is_signed) {
      return make(Kind::bit_and, typed(Kind::shift_right, a, b), ones(c));
    }
    if (opcode != "bfi") return Slice::unknown;
    const Slot field = typed(Kind::shift_left, ones(d), c);
    const Slot change = typed(Kind::bit_xor, typed(Kind::shift_left, a, c), b);
    return typed(Kind::bit_xor, b, typed(Kind::bit_and, change, field));
  }

  std::array<Slot, 4> inputs_of(const Instruction& instruction) {
    std::array<Slot, 4> in{Slice::unknown, Slice::unknown, Slice::unknown, Slice::unknown};
    for (std::size_t i = 1; i < instruction.operands.size() && i <= in.size(); ++i) {
      const Operand& operand = instruction.operands[i];
      if (operand.kind == Operand::Kind::address) continue;
      in[i - 1] = slot_of(operand);
      if (operand.offset != 0) in[i - 1] = make(Kind::add, in[i - 1], constant(operand.offset));
    }
    return in;
  }

  Slot compare(const Instruction& instruction, Slot a, Slot b, Slot c, unsigned bits,
               bool is_signed) {
    const auto has = [&](std::initializer_list<std::string_view> words) {
      return std::any_of(words.begin(), words.end(),
                         [&](std::string_view word) { return instruction.has(word); });
    };
    if (has({"gt", "hi", "le", "ls"})) std::swap(a, b);
    Slot result = make(has({"eq", "ne"}) ? Kind::equal : Kind::less, a, b, bits, is_signed);
    if (has({"ne", "ge", "hs", "le", "ls"})) result = make(Kind::bit_xor, result, constant(1), 1);
    for (const auto& [name, kind] : plain_arithmetic) {
      if (instruction.has(name)) result = make(kind, result, c, 1);
    }
    return result;
  }

  Operation& act(Kind kind) {
    return slice_.operations.emplace_back(Operation{.kind = kind, .guard = guard_});
  }

  Slot make(Kind kind, Slot a, Slot b, unsigned bits = 64, bool is_signed = false) {
    const Slot to = add_slot({});
    slice_.operations.push_back({kind, static_cast<std::uint8_t>(bits), is_signed, 0, to, a, b,
                                 Slice::unknown, constant(1)});
    return to;
  }

  Slot add_slot(Slice::Value value) {
    slice_.values.push_back(value);
    return static_cast<Slot>(slice_.values.size() - 1);
  }

  Slot constant(std::int64_t bits) {
    const auto [found, is_new] = constants_.try_emplace(bits);
    return is_new ? found->second = add_slot({bits, true}) : found->second;
  }

  /// Without any offset.
  Slot slot_of(const Operand& operand) {
    if (operand.kind == Operand::Kind::integer) {
      return constant(static_cast<std::int64_t>(operand.bits));
    }
    if (operand.kind == Operand::Kind::address) return slot_of(operand.items.front());
    if (operand.kind != Operand::Kind::name || operand.negated) return Slice::unknown;
    const Slot slot = slot_named(operand.name);
    return operand.inverted ? make(Kind::bit_xor, slot, constant(1), 1) : slot;
  }

  Slot slot_named(std::string_view name) {
    if (const auto one = symbol_named(name)) return static_cast<Slot>(*one);
    if (name == "%laneid") return Slice::lane;
    if (name == "WARP_SZ") return constant(32);
    const auto [found, is_new] = named_.try_emplace(name, Slice::unknown);
    const Variable* variable = is_new ? find_variable(module_, body_, name) : nullptr;
    if (variable != nullptr && variable->space == Space::reg) {
      registers_.insert(found->second = add_slot({}));
    } else if (variable != nullptr && variable->space == Space::shared) {
      const std::size_t region = variable->size() == 0 ? 0 : slice_.shared_sizes.size();
      if (region != 0) slice_.shared_sizes.push_back(variable->size());
      if (region >= 256) fail(Code::unsupported, "it has too many shared arrays to follow");
      found->second = constant(Slice::address_of(region, Slice::shared_bits));
    }
    return found->second;
  }

  const Module& module_;
  const Function& kernel_;
  const Body& body_;
  const Usage& usage_;
  Slice slice_;
  std::map<std::string_view, Slot> named_;
  std::map<std::int64_t, Slot> constants_;
  std::set<Slot> registers_;
  /// Of the instruction that is being lowered.
  Slot guard_ = 0;
};

}  // namespace

Slice slice_of(const Module& module, const Function& kernel, const Body& body, const Usage& usage) {
  refuse_obstacles(module, body, usage);
  return Slicer(module, kernel, body, usage).cut();
}

}  // namespace kerndock::ptx
