#include "ptx/rewrite/run_uses.hpp"

#include <algorithm>
#include <optional>

#include "ptx/analysis/anchors.hpp"
#include "ptx/analysis/foresight.hpp"
#include "ptx/analysis/usage.hpp"

namespace kerndock::ptx {
namespace {

using ParameterKind = RunLayout::Parameter::Kind;

/// Drops the arithmetic that leads only to comparisons, as a test of alignment does. A pointer that
/// goes there touches nothing.
void drop_what_is_only_compared(Body& body) {
  const auto is_bitwise = [](const Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    return (opcode == "and" || opcode == "or" || opcode == "cvt" || opcode == "rem") &&
           has_destination(instruction);
  };
  std::multimap<std::string, const Instruction*, std::less<>> makers;
  std::vector<const Instruction*> needed;
  for (const Block& block : body.blocks) {
    for (const Step& step : block.steps) {
      const Instruction& instruction = step.instruction;
      if (is_bitwise(instruction)) {
        makers.emplace(instruction.operands.front().name, &instruction);
      } else if (instruction.opcode != "setp") {
        needed.push_back(&instruction);
      }
    }
  }
  for (std::size_t i = 0; i < needed.size(); ++i) {
    for (const std::string_view name : names_read_by(*needed[i])) {
      while (const auto maker = makers.extract(std::string(name))) needed.push_back(maker.mapped());
    }
  }
  for (Block& block : body.blocks) {
    std::erase_if(block.steps, [&](const Step& step) {
      return is_bitwise(step.instruction) && makers.contains(step.instruction.operands[0].name);
    });
  }
}

bool is_plain_access(const Instruction& instruction) {
  return (instruction.opcode == "ld" || instruction.opcode == "st") &&
         instruction.operands.size() >= 2 && instruction.types().size() == 1 &&
         !is_ordered(instruction);
}

class RunFinder {
 public:
  RunFinder(const Excerpt& code, const RunLayout& layout, const RunLayout::Call& call,
            std::uint32_t block)
      : code_(code), layout_(layout), call_(call), body_(body_of(code.kernel())) {
    std::vector<std::optional<Affine>> known;
    for (const auto& [kind, range] : call.parameters) {
      std::optional<Affine>& value = known.emplace_back();
      if (kind == ParameterKind::count) value = Affine::of(Affine::count);
      if (kind != ParameterKind::range) continue;
      value = Affine{.unknown = layout.ranges[range].run_bytes};
      uses_.ranges.try_emplace(range);
    }
    foresight_ = foresee(code.kernel(), body_, {block, call.run}, known);
  }

  RunUses find() && {
    find_bases();
    for (const auto& [step, outcome] : foresight_.outcomes) {
      if (!outcome.may_be_done) continue;
      uses_.reached.insert(step->statement);
      if (const auto bases = bases_.find(step->statement); bases != bases_.end()) {
        take_access(*step, bases->second, outcome.value);
      } else if (step->instruction.opcode == "setp" && outcome.value) {
        uses_.comparisons[step->statement] = outcome.value->constant() != 0;
      }
    }
    for (auto& [range, use] : uses_.ranges) use.is_overwritten = is_overwritten(range);
    return std::move(uses_);
  }

 private:
  [[nodiscard]] std::optional<std::size_t> range_of(Base base) const {
    if (base >= call_.parameters.size() || call_.parameters[base].kind != ParameterKind::range) {
      return std::nullopt;
    }
    return call_.parameters[base].range;
  }

  void hide(Base base) {
    if (const std::optional<std::size_t> range = range_of(base)) {
      uses_.ranges[*range].is_hidden = true;
    }
  }

  void hide_all() {
    for (auto& [range, use] : uses_.ranges) use.is_hidden = true;
  }

  void find_bases() {
    Function outline{.parameters = code_.kernel().parameters};
    for (std::size_t place = 0; place < call_.parameters.size(); ++place) {
      const bool is_pointer = call_.parameters[place].kind >= ParameterKind::pointer;
      outline.parameters[place].pointer = is_pointer ? ".ptr" : "";
    }
    Body addressing = body_;
    drop_what_is_only_compared(addressing);
    const Usage usage = usage_of(code_.module, outline, addressing);
    for (Base base = 0; base < usage.parameters.size(); ++base) {
      // Once a pointer is lost, it may take the place of any other.
      const bool is_pointer = !outline.parameters[base].pointer.empty();
      if (is_pointer && usage.parameters[base].escapes) hide_all();
    }
    const Anchors anchors(code_.module, outline, addressing);
    for (const Block& block : addressing.blocks) {
      for (const Step& step : block.steps) {
        const auto accesses = usage.accesses.find(&step.instruction);
        if (accesses == usage.accesses.end()) continue;
        std::set<Base>& bases = bases_[step.statement];
        for (const Access& access : accesses->second) {
          bases.insert(access.bases.begin(), access.bases.end());
        }
        const bool is_global = step.instruction.space().value_or(Space::global) == Space::global;
        if (is_global && !anchors.is_anchored(*accesses->second.front().address)) bases.clear();
      }
    }
  }

  void take_access(const Step& step, const std::set<Base>& bases,
                   const std::optional<Affine>& address) {
    if (bases.empty()) hide_all();  // A pointer from elsewhere may be to any of them.
    const std::optional<std::size_t> range =
        bases.size() == 1 ? range_of(*bases.begin()) : std::nullopt;
    std::optional<RunAccess> access =
        range && address ? access_of(step, *range, *address) : std::nullopt;
    if (!access) {
      for (const Base base : bases) hide(base);
      return;
    }
    RunUses::OfRange& use = uses_.ranges[access->range];
    (step.instruction.opcode == "st" ? use.is_written : use.is_read) = true;
    uses_.accesses[step.statement] = std::move(*access);
  }

  /// By the promise, any access is within the thread's own run.
  [[nodiscard]] std::optional<RunAccess> access_of(const Step& step, std::size_t range,
                                                   const Affine& address) const {
    const Instruction& instruction = step.instruction;
    if (!is_plain_access(instruction)) return std::nullopt;
    const std::uint32_t run = layout_.ranges[range].run_bytes;
    const std::uint64_t bytes = bytes_moved(instruction);
    const std::uint64_t unknown = bytes == run ? 0 : run;  // All of a run has only one place in it.
    const std::uint64_t offset = address.remainder(run).value_or(unknown);
    if (bytes == 0 || offset % bytes != 0 || offset + bytes > run) return std::nullopt;

    const std::size_t place = instruction.opcode == "st" ? 1 : 0;
    const Operand& data = instruction.operands[place];
    const auto& written = std::get<Instruction>(code_.kernel().body.value()[step.statement]);
    if (written.operands[place].kind != data.kind) return std::nullopt;  // A vector register.
    const std::uint64_t lane = size_of_type(instruction.types().front());
    RunAccess access{range, offset};
    for (const Operand& value :
         data.kind == Operand::Kind::vector ? data.items : std::vector{data}) {
      const std::optional<std::uint64_t> size = register_bytes(value, lane);
      if (!size) return std::nullopt;
      access.register_bytes.push_back(*size);
    }
    if (lane > 8 || lane * access.register_bytes.size() != bytes) return std::nullopt;
    return access;
  }

  [[nodiscard]] std::optional<std::uint64_t> register_bytes(const Operand& value,
                                                            std::uint64_t lane) const {
    if (value.kind != Operand::Kind::name) return 0;
    const auto declared = body_.variables.find(value.name);
    if (declared == body_.variables.end() || declared->second.space != Space::reg ||
        value.offset != 0) {
      return std::nullopt;
    }
    const std::uint64_t size = declared->second.size();
    const bool is_widened_real = size != lane && integer_bits(declared->second.type) == 0;
    return size >= 2 && size <= 8 && size >= lane && !is_widened_real ? std::optional(size)
                                                                      : std::nullopt;
  }

  /// With a bit for each byte of the run.
  [[nodiscard]] std::uint64_t sure_to_write(const Step& step, std::size_t range) const {
    const auto access = uses_.accesses.find(step.statement);
    if (access == uses_.accesses.end() || access->second.range != range ||
        step.instruction.opcode != "st" || !foresight_.outcomes.at(&step).is_sure) {
      return 0;
    }
    return ((std::uint64_t{1} << bytes_moved(step.instruction)) - 1) << access->second.offset;
  }

  /// A way back to a loop's head has written no less than the way in had.
  [[nodiscard]] bool is_overwritten(std::size_t range) const {
    const std::uint64_t all = (std::uint64_t{1} << layout_.ranges[range].run_bytes) - 1;
    std::map<std::size_t, std::uint64_t> entries{{0, 0}};
    for (auto [place, written] : entries) {
      const Block& block = body_.blocks[place];
      for (const Step& step : block.steps) written |= sure_to_write(step, range);
      if (may_return(place) && written != all) return false;
      for (const std::size_t next : foresight_.successors[place]) {
        const std::uint64_t before = entries.contains(next) ? entries[next] : all;
        if (next <= place && (before & ~written) != 0) return false;  // It has two ways in.
        entries[next] = before & written;
      }
    }
    return true;
  }

  [[nodiscard]] bool may_return(std::size_t place) const {
    const Block& block = body_.blocks[place];
    return block.may_return() &&
           (!block.ends_with_jump() || foresight_.outcomes.at(&block.steps.back()).may_be_done);
  }

  const Excerpt& code_;
  const RunLayout& layout_;
  const RunLayout::Call& call_;
  const Body body_;
  Foresight foresight_;
  /// By statement. An address that may be from elsewhere has none.
  std::map<std::size_t, std::set<Base>> bases_;
  RunUses uses_;
};

}  // namespace

RunUses run_uses_of(const Excerpt& code, const RunLayout& layout, const RunLayout::Call& call,
                    std::uint32_t block) {
  return RunFinder(code, layout, call, block).find();
}

}  // namespace kerndock::ptx
