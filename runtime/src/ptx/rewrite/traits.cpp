#include "ptx/rewrite/traits.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "ptx/analysis/approximations.hpp"
#include "ptx/analysis/divergence.hpp"
#include "ptx/analysis/obstacles.hpp"

namespace kerndock::ptx {
namespace {

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, ' '), word) != 0;
}

/// Whether it is over when its thread goes on, and means the same wherever in a kernel it stands.
bool is_self_contained(const Instruction& instruction) {
  constexpr std::string_view opcodes =
      "abs add addc and atom bfe bfi bfind bmsk bra brev brx call clz cnot copysign cos "
      "createpolicy cvt cvta div dp2a dp4a ex2 exit fence fma fns griddepcontrol isspacep ld ldu "
      "lg2 lop3 mad mad24 madc max membar min mov mul mul24 nanosleep neg not or popc prefetch "
      "prefetchu prmt rcp red rem ret rsqrt sad selp set setp shf shl shr sin slct sqrt st sub "
      "subc szext tanh testp trap xor";
  return is_among(instruction.opcode, opcodes) && !instruction.has("async") &&
         !instruction.has("bulk");
}

/// Whether it tells of the launch something that joining would change.
bool tells_of_launch(std::string_view name) {
  return name.starts_with('%') &&
         std::ranges::any_of(split("smem gridid envreg cluster graph", ' '),
                             [&](auto part) { return name.find(part) != std::string_view::npos; });
}

void refuse_to_join(const Function& function, const Body& body, const Instruction& instruction) {
  const bool meets = is_block_barrier(instruction) || is_warp_meeting(instruction);
  if (!meets && !is_self_contained(instruction)) {
    fail(Code::unsupported, "it uses {:.80}", instruction.spelling());
  }
  if (!function.is_kernel && (meets || instruction.opcode == "exit")) {
    fail(Code::unsupported, "it has {:.80} in a function that wasn't inlined",
         instruction.spelling());
  }
  if (callee_of(instruction) == "vprintf") fail(Code::unsupported, "it prints");
  for (const std::string_view name : names_read_by(instruction)) {
    if (!body.variables.contains(name) && tells_of_launch(name)) {
      fail(Code::unsupported, "it reads {:.80}", name);
    }
  }
}

class TraitFinder {
 public:
  explicit TraitFinder(const Excerpt& code) : code_(code) {}

  Traits find() && {
    for (const Directive& directive : code_.kernel().directives) {
      if (directive.name == "reqntid") is_block_known_ = true;
      if (is_among(directive.name, "maxntid reqntid minnctapersm maxnctapersm maxnreg")) continue;
      note_obstacle(text("it has .{:.80}", directive.name));
    }
    traits_.is_straight = true;
    for (const Variable* variable : code_.module.variables()) look_at(*variable);
    for (const Function* function : code_.functions()) look_at(*function, body_of(*function));
    if (traits_.instructions > max_joined_instructions / 2) {
      note_obstacle(text("it has over {} instructions", max_joined_instructions / 2));
    }
    // A joined kernel has none, so what this let the assembler fold would be folded no more.
    if (is_block_known_ && !traits_.may_fold_tests()) {
      note_obstacle("its .reqntid may change how the assembler rounds");
    }
    if (traits_.fuse_obstacle.empty() && works_together_) {
      traits_.fuse_obstacle = "its threads work together, by shared memory, a barrier or a warp";
    }
    return std::move(traits_);
  }

 private:
  void note_obstacle(const std::string& obstacle) {
    if (traits_.merge_obstacle.empty()) traits_.merge_obstacle = traits_.fuse_obstacle = obstacle;
  }

  void look_at(const Variable& variable) {
    if (variable.space == Space::local) traits_.has_local_arrays = true;
    if (variable.space != Space::shared) return;
    traits_.shared_padding += std::max(variable.alignment(), widest_shared_alignment);
  }

  void look_at(const Function& function, const Body& body) {
    traits_.contraction = std::max(traits_.contraction, contraction_in(body));
    traits_.has_foldable_approximation |=
        has_foldable_approximation(function, body, is_block_known_);
    for (const auto& [name, variable] : body.variables) look_at(variable);
    std::vector<bool> follows_store(body.blocks.size());
    for (std::size_t place = 0; place < body.blocks.size(); ++place) {
      bool has_stored = follows_store[place];
      for (const Step& step : body.blocks[place].steps) {
        look_at(function, body, step.instruction);
        has_stored = look_at_access(step.instruction, has_stored);
      }
      for (const std::size_t next : body.blocks[place].successors()) {
        traits_.is_straight = traits_.is_straight && next > place;
        if (has_stored) follows_store[next] = true;
      }
    }
    const bool is_small = traits_.instructions <= max_joined_instructions;
    if (function.is_kernel && traits_.merge_obstacle.empty() && is_small &&
        may_count_on_returns(function, body)) {
      traits_.merge_obstacle = "some of its threads may return while others wait for them";
    }
  }

  void look_at(const Function& function, const Body& body, const Instruction& instruction) {
    ++traits_.instructions;
    traits_.is_straight = traits_.is_straight && !is_among(instruction.opcode, "call nanosleep");
    traits_.uses_warps = traits_.uses_warps || is_warp_meeting(instruction);
    works_together_ = works_together_ || traits_.uses_warps || is_block_barrier(instruction) ||
                      instruction.space() == Space::shared;
    try {
      if (traits_.merge_obstacle.empty()) refuse_to_join(function, body, instruction);
    } catch (const Error& error) {
      note_obstacle(error.what());
    }
  }

  /// Returns whether a buffer has been written, once it is done.
  bool look_at_access(const Instruction& instruction, bool has_stored) {
    if (has_stored && instruction.has("nc")) traits_.has_loads_to_hoist = true;
    if (instruction.opcode != "st" ||
        instruction.space().value_or(Space::global) != Space::global) {
      return has_stored;
    }
    traits_.widest_store = std::max(traits_.widest_store, bytes_moved(instruction));
    return true;
  }

  const Excerpt& code_;
  Traits traits_;
  bool works_together_ = false;
  bool is_block_known_ = false;
};

}  // namespace

Traits traits_of(const Excerpt& code) { return TraitFinder(code).find(); }

}  // namespace kerndock::ptx
