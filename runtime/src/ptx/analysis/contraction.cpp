#include "ptx/analysis/contraction.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <vector>

namespace kerndock::ptx {
namespace {

bool is_unrounded_real(const Instruction& instruction) {
  const std::vector<std::string_view> types = instruction.types();
  return !types.empty() && types.back().find('f') != std::string_view::npos &&
         std::ranges::none_of(std::array{"rn", "rz", "rm", "rp"},
                              [&](const char* rounding) { return instruction.has(rounding); });
}

/// A division that names no rounding ends in a product.
bool makes_product(const Instruction& instruction) {
  return (instruction.opcode == "mul" || instruction.opcode == "div") &&
         is_unrounded_real(instruction);
}

/// The assembler may inline a function, so what is passed or returned counts too.
bool may_absorb_product(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "st") return instruction.space() == Space::param;
  return (opcode == "add" || opcode == "sub") && is_unrounded_real(instruction);
}

bool passes_product_on(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "mov" || opcode == "neg" || opcode == "abs" || opcode == "selp";
}

class ProductFinder {
 public:
  explicit ProductFinder(const Body& body) {
    for (const Block& block : body.blocks) {
      for (const Step& step : block.steps) {
        const Instruction& instruction = step.instruction;
        if (has_destination(instruction) && makes_product(instruction)) {
          products_.push_back({&instruction, &block});
        }
        for (const std::string_view name : names_read_by(instruction)) {
          readers_.emplace(name, Site{&instruction, &block});
        }
      }
    }
  }

  Contraction find() && {
    for (const Site& product : products_) {
      if (!is_evident(product) && leads_to_sum(*product.instruction)) return Contraction::open;
    }
    return sums_.empty() ? Contraction::none : Contraction::evident;
  }

 private:
  struct Site {
    const Instruction* instruction;
    const Block* block;
  };

  bool is_evident(const Site& product) {
    const Instruction& multiply = *product.instruction;
    const std::string& name = multiply.operands.front().name;
    if (multiply.opcode != "mul" || multiply.guard || readers_.count(name) != 1) return false;
    const auto& [sum, block] = readers_.find(name)->second;
    return block == product.block && sum > &multiply && sum->opcode != "st" && !sum->guard &&
           may_absorb_product(*sum) && sums_.insert(sum).second;
  }

  bool leads_to_sum(const Instruction& product) {
    for (std::vector open{&product}; !open.empty();) {
      const Instruction& holder = *open.back();
      open.pop_back();
      if (!has_destination(holder) || !followed_.insert(&holder).second) continue;
      for (const std::string_view name : names_in(holder.operands.front())) {
        for (auto [at, end] = readers_.equal_range(name); at != end; ++at) {
          const Instruction& reader = *at->second.instruction;
          if (may_absorb_product(reader)) return true;
          if (passes_product_on(reader)) open.push_back(&reader);
        }
      }
    }
    return false;
  }

  std::vector<Site> products_;
  std::multimap<std::string_view, Site> readers_;
  std::set<const Instruction*> sums_;  ///< Those that evidently take a product.
  std::set<const Instruction*> followed_;
};

}  // namespace

Contraction contraction_in(const Body& body) { return ProductFinder(body).find(); }

}  // namespace kerndock::ptx
