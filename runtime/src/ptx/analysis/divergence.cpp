#include "ptx/analysis/divergence.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "ptx/analysis/clues.hpp"
#include "ptx/analysis/usage.hpp"

namespace kerndock::ptx {
namespace {

/// Between whom a value, or the way that is taken, may differ.
enum class Spread : std::uint8_t { nobody, warps, lanes };

bool is_barrier_opcode(const Instruction& instruction) {
  return instruction.opcode == "bar" || instruction.opcode == "barrier";
}

bool has_step(const Block& block, bool (&is_sought)(const Instruction&)) {
  return std::ranges::any_of(block.steps,
                             [&](const Step& step) { return is_sought(step.instruction); });
}

/// Whether it makes of `%tid.x` and a number something that is the same throughout a warp.
bool drops_lane(const Instruction& instruction, std::uint64_t number) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "shr") return number >= 5;
  if (opcode == "and" || opcode == "div") return number % 32 == 0;
  if (opcode != "setp") return false;
  if (instruction.has("lt") || instruction.has("ge")) return number % 32 == 0;
  return (instruction.has("le") || instruction.has("gt")) && number % 32 == 31;
}

/// It doesn't go by the order of instructions: a register has the widest spread of all its values.
class Divergence {
 public:
  Divergence(const Function& kernel, const Body& body)
      : kernel_(kernel), body_(body), end_(body.blocks.size()), ways_(end_), entered_(end_) {
    for (const Block& block : body.blocks) {
      for (const Step& step : block.steps) {
        if (!has_destination(step.instruction)) continue;
        for (const std::string_view name : names_in(step.instruction.operands.front())) {
          writers_.emplace(name, &step.instruction);
        }
      }
    }
  }

  bool counts_on_returns() && {
    for (has_grown_ = true; std::exchange(has_grown_, false);) {
      for (std::size_t place = 0; place < end_; ++place) {
        for (const Step& step : body_.blocks[place].steps) follow(step.instruction, place);
      }
    }
    return counts_on_returns_;
  }

 private:
  /// With `end_` for a return, and without those that trap, since they end the whole launch.
  [[nodiscard]] std::set<std::size_t> ways_from(std::size_t place) const {
    const auto last_of = [](const Block& block) {
      return block.steps.empty() ? "" : std::string_view(block.steps.back().instruction.opcode);
    };
    const Block& block = body_.blocks[place];
    std::set<std::size_t> ways;
    for (const std::size_t next : block.successors()) {
      const Block& target = body_.blocks[next];
      if (last_of(target) != "trap" || target.next) ways.insert(next);
    }
    if (block.may_return()) ways.insert(end_);
    return ways;
  }

  void follow(const Instruction& instruction, std::size_t place) {
    Spread spread = spread_of(instruction);
    if (is_jump(instruction) && spread > ways_[place]) part_at(place, ways_[place] = spread);
    if (instruction.guard) note_meeting(instruction, spread_of(instruction.guard->name));
    if (!has_destination(instruction)) return;
    for (const std::string_view name : names_in(instruction.operands.front())) {
      // Which of its values it has depends on the way that was taken.
      if (writers_.count(name) > 1) spread = std::max(spread, entered_[place]);
      Spread& known = spreads_[name];
      has_grown_ = has_grown_ || spread > known;
      known = std::max(known, spread);
    }
  }

  void note_meeting(const Instruction& instruction, Spread skipped_by) {
    counts_on_returns_ = counts_on_returns_ ||
                         (is_block_barrier(instruction) && skipped_by != Spread::nobody) ||
                         (is_warp_meeting(instruction) && skipped_by == Spread::lanes);
  }

  /// Follows the ways from a block until only one is left, which is where the threads meet again.
  void part_at(std::size_t place, Spread spread) {
    has_grown_ = true;
    std::set<std::size_t> between;
    std::set<std::size_t> open = ways_from(place);
    while (open.size() > 1) {
      const std::size_t block = open.extract(open.begin()).value();
      between.insert(block);
      for (const std::size_t next : ways_from(block)) {
        if (!between.contains(next)) open.insert(next);
      }
    }
    bool has_warp_meeting = false;
    for (const std::size_t block : between) {
      entered_[block] = std::max(entered_[block], spread);
      counts_on_returns_ = counts_on_returns_ || has_step(body_.blocks[block], is_block_barrier);
      has_warp_meeting = has_warp_meeting || has_step(body_.blocks[block], is_warp_meeting);
    }
    // Lanes that go on to a barrier haven't returned, so a meeting can't be waiting for that.
    if (has_warp_meeting && spread == Spread::lanes && returns_without_barrier(std::move(open))) {
      counts_on_returns_ = true;
    }
  }

  [[nodiscard]] bool returns_without_barrier(std::set<std::size_t> open) const {
    for (std::set<std::size_t> seen; !open.empty();) {
      const std::size_t block = open.extract(open.begin()).value();
      if (block == end_) return true;
      if (!seen.insert(block).second || has_step(body_.blocks[block], is_block_barrier)) continue;
      open.merge(ways_from(block));
    }
    return false;
  }

  [[nodiscard]] Spread spread_of(const Instruction& instruction) const {
    const std::vector<Operand>& operands = instruction.operands;
    if (is_threads_own(instruction)) return Spread::lanes;
    if (is_block_barrier(instruction) && !instruction.guard) return Spread::nobody;
    if (!instruction.guard && operands.size() == 3 && is_thread_index(operands[1]) &&
        operands[2].kind == Operand::Kind::integer && drops_lane(instruction, operands[2].bits)) {
      return Spread::warps;
    }
    Spread spread = Spread::nobody;
    for (const std::string_view name : names_read_by(instruction)) {
      spread = std::max(spread, spread_of(name));
    }
    return spread;
  }

  [[nodiscard]] Spread spread_of(std::string_view name) const {
    if (body_.variables.contains(name) || !name.starts_with('%')) {
      const auto known = spreads_.find(name);
      return known != spreads_.end() ? known->second : Spread::nobody;
    }
    const std::optional<Symbol> special = symbol_named(name);
    return special && *special >= symbol::block ? Spread::nobody : Spread::lanes;
  }

  /// Whether each thread may get another result, from the same operands.
  [[nodiscard]] bool is_threads_own(const Instruction& instruction) const {
    const std::string& opcode = instruction.opcode;
    if (!is_load(instruction)) {
      return is_warp_meeting(instruction) || opcode == "atom" || opcode == "call" ||
             opcode == "addc" || opcode == "subc" || opcode == "madc";
    }
    if (instruction.space() == Space::param) {
      const std::vector<std::string_view> names = names_read_by(instruction);
      return names.empty() ||
             std::ranges::count(kernel_.parameters, names.back(), &Variable::name) == 0;
    }
    return instruction.space().value_or(Space::local) == Space::local || is_ordered(instruction);
  }

  [[nodiscard]] bool is_thread_index(const Operand& operand) const {
    if (writers_.count(operand.name) != 1 || operand.offset != 0) return false;
    const Instruction& writer = *writers_.find(operand.name)->second;
    return writer.opcode == "mov" && !writer.guard &&
           writer.operands.back() == Operand{.name = "%tid.x"};
  }

  const Function& kernel_;
  const Body& body_;
  const std::size_t end_;
  std::multimap<std::string_view, const Instruction*> writers_;
  std::map<std::string_view, Spread> spreads_;
  // By block: of the way out of it, and of whether it is entered.
  std::vector<Spread> ways_;
  std::vector<Spread> entered_;
  bool has_grown_ = false;
  bool counts_on_returns_ = false;
};

}  // namespace

bool is_block_barrier(const Instruction& instruction) {
  if (!is_barrier_opcode(instruction) || instruction.has("warp") || instruction.has("cluster")) {
    return false;
  }
  // A further operand is a count of threads.
  const bool reduces = instruction.has("red");
  if ((!reduces && !instruction.has("sync")) || instruction.operands.size() != (reduces ? 3 : 1)) {
    return false;
  }
  const Operand& number = instruction.operands[reduces ? 1 : 0];
  return number.kind == Operand::Kind::integer && number.bits == 0;
}

bool is_warp_meeting(const Instruction& instruction) {
  return is_warp_exchange(instruction) ||
         (is_barrier_opcode(instruction) && instruction.has("warp"));
}

bool may_count_on_returns(const Function& kernel, const Body& body) {
  const auto has_meeting = [](const Block& block) {
    return has_step(block, is_block_barrier) || has_step(block, is_warp_meeting);
  };
  return std::ranges::any_of(body.blocks, has_meeting) &&
         Divergence(kernel, body).counts_on_returns();
}

}  // namespace kerndock::ptx
