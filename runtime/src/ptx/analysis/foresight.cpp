#include "ptx/analysis/foresight.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "ptx/analysis/clues.hpp"

namespace kerndock::ptx {
namespace {

/// A register holds the low bits of this, as many as it has. A predicate is 0 or 1.
using Known = std::optional<Affine>;
using KnownRegisters = std::map<std::string_view, Affine>;

Affine exactly(std::int64_t number) { return Affine::of(Affine::one, number); }

Known plus(const Known& a, const Known& b) { return a && b ? sum_of(*a, *b) : std::nullopt; }
Known times(const Known& a, const Known& b) { return a && b ? product_of(*a, *b) : std::nullopt; }
Known minus(const Known& a, const Known& b) { return plus(a, times(b, exactly(-1))); }
std::optional<std::int64_t> number_in(const Known& a) { return a ? a->constant() : std::nullopt; }

/// Of `a & mask`, for a mask of low bits.
Known low_bits(const Known& a, const Known& mask) {
  const std::int64_t bits = number_in(mask).value_or(-1);
  if (!a || bits < 0 || bits > WholeRun::most_elements) return std::nullopt;
  const auto span = std::bit_ceil(static_cast<std::uint64_t>(bits) + 1);
  const std::optional<std::int64_t> low = a->remainder(static_cast<std::int64_t>(span));
  return low ? Known(exactly(*low & bits)) : std::nullopt;
}

/// Compilers use `or` to add to a multiple, and to test several addresses at once.
Known either_bits(const Known& a, const Known& b) {
  if (!a || !b) return std::nullopt;
  const std::int64_t number = b->constant().value_or(-1);
  if (number >= 0 && number < a->alignment()) return plus(a, b);
  return Affine{.unknown = std::min(a->alignment(), b->alignment())};
}

Known logic_of(const Instruction& instruction, const Known& a, const Known& b) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "mov") return a;
  if (opcode == "not") return minus(exactly(1), a);
  if (opcode == "xor") return a && b ? Known(exactly(a != b ? 1 : 0)) : std::nullopt;
  const Affine decisive = exactly(opcode == "or" ? 1 : 0);
  if (a == decisive || b == decisive) return decisive;
  return b ? a : std::nullopt;
}

class Seer {
 public:
  Seer(const Function& kernel, const Body& body, const WholeRun& run,
       std::span<const Known> parameters)
      : kernel_(kernel), body_(body), run_(run), parameters_(parameters) {}

  /// What is known on entering a block only shrinks, so its last visit holds for every thread.
  Foresight run() && {
    found_.successors.resize(body_.blocks.size());
    std::map<std::size_t, KnownRegisters> entries{{0, {}}};
    for (std::set<std::size_t> open{0}; !open.empty();) {
      const std::size_t place = open.extract(open.begin()).value();
      registers_ = entries[place];
      for (const std::size_t next : found_.successors[place] = visit(body_.blocks[place])) {
        const auto [entry, is_new] = entries.try_emplace(next, registers_);
        const auto differs = [&](const auto& known) { return known.second != held(known.first); };
        if (is_new || std::erase_if(entry->second, differs) != 0) open.insert(next);
      }
    }
    return std::move(found_);
  }

 private:
  std::set<std::size_t> visit(const Block& block) {
    Known guard = exactly(1);
    for (const Step& step : block.steps) {
      const Instruction& instruction = step.instruction;
      guard = instruction.guard ? value_of(*instruction.guard, "pred") : exactly(1);
      const bool is_sure = guard == exactly(1);
      const bool may_be_done = guard != exactly(0);
      found_.outcomes[&step] = {may_be_done, is_sure,
                                may_be_done ? take(instruction, !is_sure) : Known()};
    }
    std::set<std::size_t> ways;
    if (guard != exactly(0)) ways.insert(block.targets.begin(), block.targets.end());
    if (block.next && (guard != exactly(1) || !block.ends_with_jump())) ways.insert(*block.next);
    return ways;
  }

  /// Returns the outcome's value.
  Known take(const Instruction& instruction, bool may_be_skipped) {
    const std::vector<Operand>& operands = instruction.operands;
    const auto address = std::ranges::find(operands, Operand::Kind::address, &Operand::kind);
    const bool has_address = address != operands.end() && address->items.size() == 1;
    const Known where = has_address ? value_of(address->items.front(), "u64") : std::nullopt;
    if (!has_destination(instruction)) return where;

    const bool is_lone = operands.front().kind == Operand::Kind::name;
    const Known result = is_lone && !may_be_skipped ? result_of(instruction) : std::nullopt;
    for (const std::string_view name : names_in(operands.front())) registers_.erase(name);
    if (result) registers_[operands.front().name] = *result;
    return instruction.opcode == "setp" ? result : where;
  }

  [[nodiscard]] Known operand_of(const Instruction& instruction, std::size_t place,
                                 std::string_view type) const {
    if (place >= instruction.operands.size()) return std::nullopt;
    return value_of(instruction.operands[place], type);
  }

  [[nodiscard]] Known result_of(const Instruction& instruction) const {
    const std::vector<std::string_view> types = instruction.types();
    const auto is_integer = [](std::string_view type) { return integer_bits(type) != 0; };
    const bool is_plain = !instruction.has("sat") && !instruction.has("hi") &&
                          !instruction.has("cc") && !instruction.has("pack");
    if (types.empty() || !std::ranges::all_of(types, is_integer) || !is_plain) return std::nullopt;
    return integer_result_of(instruction, types);
  }

  [[nodiscard]] Known integer_result_of(const Instruction& instruction,
                                        const std::vector<std::string_view>& types) const {
    const std::string_view type = types.back();
    const Known a = operand_of(instruction, 1, type);
    const Known b = operand_of(instruction, 2, type);
    const std::string& opcode = instruction.opcode;
    if (type == "pred") return logic_of(instruction, a, b);
    if (opcode == "ld") return parameter_of(instruction, type);
    if (opcode == "mov" || (opcode == "cvta" && instruction.has("global"))) return a;
    if (opcode == "cvt") {
      // It may be widened again, to fill its register.
      if (!fills_destination(instruction, types.front())) return std::nullopt;
      return integer_bits(types.front()) <= integer_bits(type) ? a : whole(a, type);
    }
    if (opcode == "add") return plus(a, b);
    if (opcode == "sub") return minus(a, b);
    if (opcode == "mul" || opcode == "mad") return product_in(instruction, a, b, type);
    if (opcode == "shl") {
      const std::int64_t places =
          number_in(whole(operand_of(instruction, 2, "u32"), "u32")).value_or(64);
      return places < 32 ? times(a, exactly(std::int64_t{1} << places)) : std::nullopt;
    }
    if (opcode == "and") return low_bits(a, b);
    if (opcode == "or") return either_bits(a, b);
    const bool is_simple_test = opcode == "setp" && instruction.operands.size() == 3;
    return is_simple_test ? compare(instruction, minus(whole(a, type), whole(b, type))) : Known();
  }

  /// Of a `mul` or a `mad`.
  [[nodiscard]] Known product_in(const Instruction& instruction, const Known& a, const Known& b,
                                 std::string_view type) const {
    const bool is_wide = instruction.has("wide");
    const Known product = is_wide ? times(whole(a, type), whole(b, type)) : times(a, b);
    if (instruction.opcode == "mul") return product;
    return plus(product, operand_of(instruction, 3, is_wide ? "s64" : type));
  }

  [[nodiscard]] Known compare(const Instruction& instruction, const Known& difference) const {
    using Limits = std::numeric_limits<std::int64_t>;
    if (!difference) return std::nullopt;
    const auto has = [&](const char* a, const char* b) {
      return instruction.has(a) || instruction.has(b);
    };
    const bool if_less = has("lt", "le") || has("lo", "ls") || instruction.has("ne");
    const bool if_equal = has("le", "ge") || has("ls", "hs") || instruction.has("eq");
    const bool if_greater = has("gt", "ge") || has("hs", "ne");
    std::set<bool> results;
    if (!difference->lies_within(0, Limits::max(), run_)) results.insert(if_less);
    if (!difference->lies_within(Limits::min(), 0, run_)) results.insert(if_greater);
    if (!difference->lies_within(1, Limits::max(), run_) &&
        !difference->lies_within(Limits::min(), -1, run_)) {
      results.insert(if_equal);
    }
    return results.size() == 1 ? Known(exactly(*results.begin() ? 1 : 0)) : std::nullopt;
  }

  /// The value, if it is just what its low bits mean as that type.
  [[nodiscard]] Known whole(const Known& value, std::string_view type) const {
    const std::int64_t half = std::int64_t{1} << (std::min(integer_bits(type), 62U) - 1);
    const std::int64_t least = type.starts_with('s') ? -half : 0;
    return value && value->lies_within(least, least + 2 * half - 1, run_) ? value : std::nullopt;
  }

  [[nodiscard]] bool fills_destination(const Instruction& instruction,
                                       std::string_view type) const {
    const auto declared = body_.variables.find(instruction.operands.front().name);
    return declared != body_.variables.end() && declared->second.size() == size_of_type(type);
  }

  /// A count is small enough for any 32 bits of it to be all of it, however they are widened.
  [[nodiscard]] Known parameter_of(const Instruction& load, std::string_view type) const {
    const std::optional<Symbol> loaded = parameter_loaded(kernel_, load);
    if (!loaded || integer_bits(type) < 32) return std::nullopt;
    return parameters_[*loaded - symbol::parameter];
  }

  [[nodiscard]] Known held(std::string_view name) const {
    const auto known = registers_.find(name);
    return known != registers_.end() ? Known(known->second) : std::nullopt;
  }

  [[nodiscard]] Known value_of(const Operand& operand, std::string_view type) const {
    if (operand.kind == Operand::Kind::integer) {
      if (type == "pred") return exactly(operand.bits != 0 ? 1 : 0);
      return plus(exactly(0), exactly(static_cast<std::int64_t>(operand.bits)));
    }
    if (operand.kind != Operand::Kind::name || operand.negated) return std::nullopt;
    const Known value = plus(value_of(operand.name), exactly(operand.offset));
    return operand.inverted ? minus(exactly(1), value) : value;
  }

  [[nodiscard]] Known value_of(std::string_view name) const {
    const std::optional<Symbol> special = symbol_named(name);
    if (!special) return held(name);
    if (*special == symbol::thread) return Affine::of(Affine::thread);
    if (*special == symbol::block) return Affine::of(Affine::block);
    if (*special == symbol::block_size) return exactly(run_.block);
    if (*special == symbol::grid_size) return Affine::of(Affine::blocks);
    return exactly(*special < symbol::block_size ? 0 : 1);  // The launch has one axis.
  }

  const Function& kernel_;
  const Body& body_;
  const WholeRun& run_;
  std::span<const Known> parameters_;
  KnownRegisters registers_;
  Foresight found_;
};

}  // namespace

Foresight foresee(const Function& kernel, const Body& body, const WholeRun& run,
                  std::span<const std::optional<Affine>> parameters) {
  return Seer(kernel, body, run, parameters).run();
}

}  // namespace kerndock::ptx
