#include "ptx/analysis/usage.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace kerndock::ptx {
namespace {

/// Compilers' code settles in three or four. Beyond these, everything is taken to escape.
constexpr int most_passes = 16;
constexpr std::size_t most_bases = 64;

using Bases = std::set<Base>;

/// Of a `wmma.load` or a `wmma.store`. It has no lines if its elements are less than bytes.
Tile tile_of(const Instruction& instruction) {
  struct Shape {
    std::string_view name;
    std::uint32_t m, n, k;
  };
  const std::vector<std::string_view> types = instruction.types();
  for (const auto& [name, m, n, k] : {Shape{"m16n16k16", 16, 16, 16},
                                      {"m8n32k16", 8, 32, 16},
                                      {"m32n8k16", 32, 8, 16},
                                      {"m16n16k8", 16, 16, 8},
                                      {"m8n8k4", 8, 8, 4}}) {
    if (!instruction.has(name) || types.empty()) continue;
    std::uint32_t rows = instruction.has("b") ? k : m;
    std::uint32_t columns = instruction.has("a") ? k : n;
    if (instruction.has("col")) std::swap(rows, columns);
    const auto size = static_cast<std::uint32_t>(size_of_type(types.back()));
    return {rows, columns * size, size,
            instruction.operands.size() == 3 ? &instruction.operands[2] : nullptr};
  }
  return {};
}

/// What `instruction` does at the address that is its operand `place`.
Access access_at(const Instruction& instruction, std::size_t place) {
  const std::string& opcode = instruction.opcode;
  const std::vector<Operand>& operands = instruction.operands;
  const Operand* address = &operands[place];
  if (is_load(instruction)) return {address, true, false, bytes_moved(instruction)};
  if (opcode == "st") return {address, false, true, bytes_moved(instruction)};
  if (opcode == "atom" || opcode == "red") return {address, true, true, bytes_moved(instruction)};
  if (opcode == "ldmatrix" || opcode == "stmatrix") return {address, place != 0, place == 0, 16};
  if (opcode == "wmma") {
    const Tile tile = tile_of(instruction);
    return {address, place != 0, place == 0, std::min(tile.line_bytes, 16U), tile};
  }
  if (opcode == "cp" && (instruction.has("ca") || instruction.has("cg"))) {
    const bool is_whole =
        operands.size() == 3 || (operands.size() == 4 && operands[2] == operands[3]);
    return {address, place != 0, place == 0, is_whole ? operands[2].bits : 0};
  }
  return {address, true, true, 0};
}

class Tracer {
 public:
  Tracer(const Module& module, const Function& kernel, const Body& body)
      : module_(module), body_(body) {
    for (const Variable& parameter : kernel.parameters) {
      if (parameter.size() == 8 && parameter.type != "f64") {
        held_[parameter.name] = {usage_.parameters.size()};
      }
      usage_.parameters.emplace_back().is_address = !parameter.pointer.empty();
    }
  }

  Usage trace() && {
    for (int pass = 0; pass < most_passes && has_grown_; ++pass) {
      has_grown_ = false;
      for (const Block& block : body_.blocks) follow(block);
    }
    for (const Block& block : body_.blocks) {
      for (const Step& step : block.steps) {
        const auto found = usage_.accesses.find(&step.instruction);
        if (found == usage_.accesses.end()) continue;
        for (Access& access : found->second) attribute(step.instruction, access);
      }
    }
    for (ParameterUsage& parameter : usage_.parameters) {
      parameter.escapes = parameter.escapes || has_grown_ || has_overflowed_;
    }
    return std::move(usage_);
  }

 private:
  /// A register holds what its own block last put there, or else what any block leaves in it.
  void follow(const Block& block) {
    for (const Step& step : block.steps) follow(step.instruction);
    for (const auto& [name, bases] : in_block_) {
      if (bases.empty()) continue;
      Bases& all = held_[name];
      const std::size_t before = all.size();
      all.insert(bases.begin(), bases.end());
      has_grown_ = has_grown_ || all.size() != before;
    }
    in_block_.clear();
  }

  void follow(const Instruction& instruction) {
    const bool has_result = has_destination(instruction);
    Bases result;
    std::vector<Access> accesses;
    for (std::size_t place = has_result ? 1 : 0; place < instruction.operands.size(); ++place) {
      const Operand& operand = instruction.operands[place];
      Bases bases = bases_of(operand);
      if (operand.kind == Operand::Kind::address && instruction.space() != Space::param) {
        accesses.emplace_back(access_at(instruction, place)).bases = std::move(bases);
      } else if (operand.kind == Operand::Kind::address) {
        bases.erase(private_base);
        result.merge(bases);
      } else if (instruction.opcode != "setp") {
        for (const Base base : bases) {
          if (passes_on(instruction, place, base)) result.insert(base);
        }
      }
    }
    if (!accesses.empty()) usage_.accesses[&instruction] = std::move(accesses);
    if (has_result) assign(instruction, std::move(result));
  }

  /// Whether the result is based on `base`, which operand `place` is. If not, it has escaped.
  bool passes_on(const Instruction& instruction, std::size_t place, Base base) {
    const bool stays = is_term(instruction, place);
    if (!is_parameter(base)) return stays || instruction.opcode == "cvt";
    usage_.parameters[base].is_address |= instruction.opcode == "cvta";
    usage_.parameters[base].escapes |= !stays;
    return stays;
  }

  void assign(const Instruction& instruction, Bases result) {
    const Operand& destination = instruction.operands.front();
    if (instruction.guard) result.merge(bases_of(destination));
    if (result.size() > most_bases) {
      has_overflowed_ = true;
      result.clear();
    }
    for (const std::string_view name : names_in(destination)) in_block_[name] = result;
  }

  Bases bases_of(const Operand& operand) {
    Bases bases;
    for (const std::string_view name : names_in(operand)) {
      const auto own = in_block_.find(name);
      const Bases& held = own != in_block_.end() ? own->second : held_by(name);
      bases.insert(held.begin(), held.end());
    }
    return bases;
  }

  const Bases& held_by(std::string_view name) {
    const auto [found, is_new] = held_.try_emplace(name);
    const Variable* variable = is_new ? find_variable(module_, body_, name) : nullptr;
    if (variable == nullptr || variable->space == Space::reg) return found->second;
    if (variable->space == Space::shared) return found->second = {shared_base};
    return found->second = {variable->space == Space::global ? variable_base : private_base};
  }

  /// Of the parameters in a sum, those that are known to be addresses are its bases. If none is,
  /// the first is taken to be. Any of them may be, for what is read and written.
  void attribute(const Instruction& instruction, Access& access) {
    const Space space = instruction.space().value_or(Space::global);
    const bool is_source = instruction.opcode == "cp" && access.reads;
    if (space != Space::global && !is_source) {
      access.bases = {space == Space::shared ? shared_base : private_base};
    }
    Bases certain;
    for (const Base base : access.bases) {
      if (!is_parameter(base) || usage_.parameters[base].is_address) certain.insert(base);
      if (!is_parameter(base)) continue;
      usage_.parameters[base].is_read |= access.reads;
      usage_.parameters[base].is_written |= access.writes;
    }
    if (certain.empty() && !access.bases.empty()) certain = {*access.bases.begin()};
    access.bases = std::move(certain);

    const std::vector<std::string_view> types = instruction.types();
    for (const Base base : access.bases) {
      if (!is_parameter(base)) continue;
      ParameterUsage& parameter = usage_.parameters[base];
      parameter.is_address = true;
      parameter.widest_access = std::max(parameter.widest_access, access.bytes);
      if (parameter.element.empty() && !types.empty()) parameter.element = types.back();
    }
  }

  [[nodiscard]] bool is_parameter(Base base) const { return base < usage_.parameters.size(); }

  const Module& module_;
  const Body& body_;
  Usage usage_;
  /// By the name of a register, a parameter or a variable.
  std::map<std::string_view, Bases> held_;
  std::map<std::string_view, Bases> in_block_;
  bool has_grown_ = true;
  bool has_overflowed_ = false;
};

}  // namespace

Usage usage_of(const Module& module, const Function& kernel, const Body& body) {
  return Tracer(module, kernel, body).trace();
}

bool is_term(const Instruction& instruction, std::size_t place) {
  const std::string& opcode = instruction.opcode;
  if (instruction.operands[place].kind != Operand::Kind::name) return false;
  if (opcode == "mov") return instruction.operands.front().kind == Operand::Kind::name;
  if (opcode == "mad") return place == 3;
  if (opcode == "sub") return place == 1;
  return opcode == "add" || opcode == "selp" || opcode == "cvta";
}

bool is_ordered(const Instruction& access) {
  return std::ranges::any_of(std::array{"volatile", "relaxed", "acquire", "release", "mmio"},
                             [&](const char* modifier) { return access.has(modifier); });
}

std::uint64_t bytes_moved(const Instruction& instruction) {
  const std::vector<std::string_view> types = instruction.types();
  std::uint64_t lanes = 1;
  for (const int count : {2, 4, 8}) {
    if (instruction.has(text("v{}", count))) lanes = count;
  }
  return types.empty() || instruction.has("async") ? 0 : lanes * size_of_type(types.back());
}

const Variable* find_variable(const Module& module, const Body& body, std::string_view name) {
  const auto own = body.variables.find(name);
  return own != body.variables.end() ? &own->second : module.find_variable(name);
}

unsigned integer_bits(std::string_view type) {
  if (type == "pred") return 1;
  if (type.find_first_of("bsu") != 0) return 0;
  const int bits = parse_count(type.substr(1)).value_or(0);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits : 0;
}

}  // namespace kerndock::ptx
