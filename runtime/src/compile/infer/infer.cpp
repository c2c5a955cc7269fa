#include "compile/infer/infer.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compile/infer/pointwise.hpp"
#include "compile/infer/search.hpp"
#include "ptx/analysis/slicer.hpp"
#include "schema/type.hpp"

namespace kerndock::compile {
namespace {

constexpr std::size_t most_parameters = ptx::symbol::unnamed - ptx::symbol::parameter;

Specimen prepare(const ptx::Module& module, const ptx::Function& kernel, const ptx::Body& body,
                 ptx::Usage usage, std::span<const TypedParameter> parameters) {
  if (parameters.size() > most_parameters) {
    fail(Code::unsupported, "it has over {} parameters", most_parameters);
  }
  Specimen specimen;
  specimen.kernel = &kernel;
  specimen.body = &body;
  Symbols integers = 0;
  for (std::size_t place = 0; place < parameters.size(); ++place) {
    const auto& [name, type, is_buffer, is_const, alignment, is_placeholder] = parameters[place];
    if (is_buffer && usage.parameters[place].escapes) {
      fail(Code::unsupported, "{} is passed on to where it can't be followed", name);
    }
    if (!is_buffer && schema::is_integer(type) && type.element != Element::boolean) {
      integers |= ptx::only(ptx::symbol::parameter + place);
    }
    specimen.names[ptx::symbol::parameter + place] = name;
    specimen.element_sizes.push_back(is_buffer ? type.size : 0);
  }
  for (Symbol axis = 0; axis < 3; ++axis) {
    specimen.names[ptx::symbol::block_size + axis] = text("block.{}", "xyz"[axis]);
    specimen.names[ptx::symbol::grid_size + axis] = text("grid.{}", "xyz"[axis]);
  }
  specimen.names[ptx::symbol::unnamed] = "its buffers' length";
  specimen.slice = ptx::slice_of(module, kernel, body, usage);
  specimen.clues = ptx::clues_of(kernel, body, usage, integers, specimen.element_sizes);
  specimen.usage = std::move(usage);
  return specimen;
}

/// For the size that no parameter gives.
std::string choose_name(const Solution& solution, const SymbolNames& names) {
  const auto& buffers = solution.findings.buffers;
  const bool has_rows = std::any_of(buffers.begin(), buffers.end(), [](const auto& buffer) {
    return buffer.extents.sizes.size() > 1 &&
           (buffer.extents.symbols() & ptx::only(ptx::symbol::unnamed)) != 0;
  });
  std::string name = has_rows ? "rows" : "n";
  for (int number = 1; std::count(names.begin(), names.end(), name) != 0; ++number) {
    name = number == 1 ? "count" : text("count_{}", number);
  }
  return name;
}

class KeyWriter {
 public:
  KeyWriter(const Solution& solution, const SymbolNames& names)
      : solution_(solution), names_(names) {
    for (Symbol axis = 0; axis < 3; ++axis) {
      sizes_[ptx::symbol::block_size + axis] = value_of(solution.block[axis], {});
    }
  }

  std::string write(std::span<const TypedParameter> parameters, const image::LaunchRules& rules) {
    std::vector<std::string> conditions;
    for (const SizeRule& rule : solution_.rules) add_conditions(rule, parameters, conditions);

    std::string keys = write_grid();
    const BlockProposal& block = solution_.block;
    if (threads_in(block) == 0) {
      keys += text("block = \"max({}, 1)\"\n", spell_formula(block[0], names_));
    } else if (!is_tunable_ || block != default_block_for(solution_.grid) || rules.largest_block) {
      keys += write_list("block", std::span(block).first(axes_of(block)));
      if (is_tunable_) keys += "tunable = true\n";
    }
    if (!solution_.findings.dynamic_shared.is_zero()) {
      keys += write_list("shared", {&solution_.findings.dynamic_shared, 1});
    }
    if (!conditions.empty()) keys += text("require = [\"{}\"]\n", join(conditions, "\", \""));
    return keys;
  }

 private:
  /// Less the sizes of the axes that the block doesn't have.
  [[nodiscard]] Polynomial blocks_on(Symbol axis) const {
    Polynomial blocks = solution_.grid[axis].blocks;
    for (const Symbol size : each_of(blocks.symbols() & ptx::launch_symbols)) {
      if (sizes_[size] == 1) blocks = blocks * Polynomial::of(size);
    }
    return blocks;
  }

  [[nodiscard]] std::string write_grid() const {
    std::vector<Polynomial> blocks;
    std::vector<Polynomial> threads;
    for (Symbol axis = 0; axis < axes_of(solution_.grid); ++axis) {
      const Polynomial& count = blocks.emplace_back(blocks_on(axis));
      const Polynomial scaled = count * Polynomial::of(ptx::symbol::block_size + axis);
      const Polynomial fixed = count * solution_.block[axis];
      if ((scaled.symbols() & ptx::launch_symbols) == 0) {
        threads.push_back(scaled);
      } else if (fixed.terms().size() == 1 && fixed.terms().begin()->second == 1 && !is_tunable_ &&
                 threads_in(solution_.block) > 1 && (fixed.symbols() & ptx::launch_symbols) == 0) {
        threads.push_back(fixed);
      }
    }
    return threads.size() == blocks.size() ? write_list("threads", threads)
                                           : write_list("grid", blocks);
  }

  [[nodiscard]] std::string write_list(std::string_view key,
                                       std::span<const Polynomial> axes) const {
    std::vector<std::string> items;
    for (const Polynomial& axis : axes) {
      const std::string spelling = spell_formula(axis, names_);
      items.push_back(parse_integer(spelling) ? spelling : json_string(spelling));
    }
    return items.size() == 1 ? text("{} = {}\n", key, items[0])
                             : text("{} = [{}]\n", key, join(items, ", "));
  }

  void add_conditions(const SizeRule& rule, std::span<const TypedParameter> parameters,
                      std::vector<std::string>& conditions) {
    const std::string& name = names_[rule.size];
    if (rule.multiple_of != 1) {
      conditions.push_back(text("{} % {} == 0", name, spell_multiple(rule)));
    }
    const std::size_t place = rule.size - ptx::symbol::parameter;
    const bool may_be_negative =
        place < parameters.size() && to_string(parameters[place].type).starts_with('i');
    if (rule.least > 0 || (rule.least && may_be_negative)) {
      conditions.push_back(text("{} >= {}", name, rule.least.value_or(0)));
    }
    if (rule.most) conditions.push_back(text("{} <= {}", name, *rule.most));
  }

  /// In terms of the block, if it is a block's share.
  std::string spell_multiple(const SizeRule& rule) {
    for (Symbol axis = 0; axis < 3; ++axis) {
      const Polynomial share =
          blocks_on(axis).factor_of(rule.size).inverse().value_or(Polynomial());
      if (share.symbols() == 0 || (share.symbols() & ~ptx::launch_symbols) != 0 ||
          share.at(sizes_) != static_cast<double>(rule.multiple_of) ||
          share.terms().begin()->second < 1) {
        continue;
      }
      const std::string spelling = spell_formula(share, names_);
      return spelling.find(' ') == std::string::npos ? spelling : "(" + spelling + ")";
    }
    // More than a vector's lanes may come from the block, in some other way.
    is_tunable_ = is_tunable_ && rule.multiple_of <= 16;
    return std::to_string(rule.multiple_of);
  }

  const Solution& solution_;
  const SymbolNames& names_;
  ptx::Values sizes_{};
  bool is_tunable_ = solution_.is_tunable;
};

std::string qualifiers_of(const TypedParameter& parameter, const ptx::ParameterUsage& usage,
                          const Findings::Buffer& found) {
  std::string words = "inout";
  if (parameter.is_const || usage.is_only_read()) words = "in";
  if (!parameter.is_const && usage.is_written && !usage.is_read && found.is_overwritten) {
    words = "out";
  }
  const auto alignment = std::max<std::uint64_t>(usage.widest_access, parameter.alignment);
  if (alignment > schema::alignment_of(parameter.type)) words += text(" align({})", alignment);
  return words;
}

}  // namespace

InferredSchema infer_schema(const ptx::Module& module, const ptx::Function& kernel,
                            std::span<const TypedParameter> parameters,
                            const image::LaunchRules& rules, std::int64_t steps,
                            std::span<const image::LaunchRules::Axes> launched) {
  InferredSchema inferred;
  try {
    if (parameters.size() != kernel.parameters.size()) {
      fail(Code::unsupported, "its PTX has other parameters than its signature");
    }
    const ptx::Body body = ptx::body_of(kernel);
    ptx::Usage usage = ptx::usage_of(module, kernel, body);
    for (const ptx::ParameterUsage& parameter : usage.parameters) {
      inferred.is_only_read.push_back(parameter.is_only_read());
    }
    Specimen specimen = prepare(module, kernel, body, std::move(usage), parameters);
    specimen.steps_left = steps;
    const Solution solution = solve(specimen, rules, launched);

    SymbolNames& names = specimen.names;
    names[ptx::symbol::unnamed] = choose_name(solution, names);
    for (std::size_t place = 0; place < parameters.size(); ++place) {
      const Findings::Buffer& found = solution.findings.buffers[place];
      inferred.parameters.push_back(
          spell_parameter(parameters[place],
                          qualifiers_of(parameters[place], specimen.usage.parameters[place], found),
                          found.extents.spelling(names)));
    }
    inferred.keys = KeyWriter(solution, names).write(parameters, rules);
    // A run is in elements, so it would be false once their type was put right.
    if (std::ranges::any_of(parameters, &TypedParameter::is_placeholder)) return inferred;
    if (const std::optional<std::int64_t> run = find_pointwise_run(specimen, solution)) {
      inferred.keys += text("pointwise = {}\n", *run == 1 ? "true" : std::to_string(*run));
    }
  } catch (const Error& error) {
    if (error.code() == Code::interrupted) throw;
    inferred.loose_because = error.what();
  }
  return inferred;
}

std::string spell_parameter(const TypedParameter& parameter, std::string_view qualifiers,
                            std::string_view extents) {
  const std::string typed = text("{} {}", to_string(parameter.type), parameter.name);
  return parameter.is_buffer ? text("{} {}[{}]", qualifiers, typed, extents) : typed;
}

}  // namespace kerndock::compile
