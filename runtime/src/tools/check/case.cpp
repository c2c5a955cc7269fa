#include "tools/check/case.hpp"

#include <algorithm>
#include <bitset>
#include <deque>
#include <set>

#include "base/fail.hpp"
#include "bind/binding.hpp"
#include "bind/left_out.hpp"
#include "bind/limits.hpp"
#include "bind/seeded_values.hpp"
#include "manifest/describe.hpp"
#include "tools/check/sizes.hpp"
#include "tools/command_line_call.hpp"

namespace kerndock::tools::check {
namespace {

bool is_input(const schema::Parameter& parameter) {
  return parameter.role == Role::in || parameter.role == Role::inout;
}

/// Why the schema and the hints aren't enough to make up a call. Empty if they are.
std::string what_is_missing(const schema::KernelSchema& kernel,
                            const schema::Signature& signature) {
  const schema::CheckHints& hints = *kernel.hints;
  if (kernel.barrier) return "it touches memory that its buffers don't show; give check.examples";
  if (!signature.variants.back().declares_grid) {
    return "its schema has no threads or grid; give check.examples";
  }
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_buffer() && parameter.dimensions.empty() &&
        !hints.sizes.contains(parameter.name)) {
      return text("the size of {} is not in its schema; give it in check.sizes", parameter.name);
    }
    const bool is_read = parameter.role == Role::scalar || is_input(parameter);
    if (is_read && parameter.type.element == Element::bytes &&
        !hints.ranges.contains(parameter.name)) {
      return text("{} is a struct; give its bytes a range in check.ranges, or give check.examples",
                  parameter.name);
    }
  }
  return "";
}

/// The buffers that a call leaves out, by index.
using Nulls = std::bitset<schema::max_parameters>;

/// None and all of the optional buffers; then each alone, and all but each.
std::vector<Nulls> ways_to_leave_out(const schema::Signature& signature) {
  Nulls all;
  for (const schema::Parameter& parameter : signature.parameters) {
    all[parameter.index] = parameter.optional && !parameter.dimensions.empty();
  }
  std::vector<Nulls> ways{{}, all};
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!all[index]) continue;
    const Nulls alone = Nulls().set(index);
    for (const Nulls& way : {alone, all ^ alone}) {
      if (std::ranges::count(ways, way) == 0) ways.push_back(way);
    }
  }
  return ways;
}

/// Makes up the cases of one signature.
class Maker {
 public:
  Maker(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
        const schema::Signature& signature, std::uint64_t seed)
      : manifest_(manifest),
        kernel_(kernel),
        signature_(signature),
        hints_(*kernel.hints),
        choices_(choices_of(signature, hints_)),
        random_(seed) {}

  void add_to(Cases& cases) {
    const std::vector<Nulls> ways = ways_to_leave_out(signature_);
    // A `require` may rule some ways out.
    constexpr std::size_t most_searches = 6;
    std::vector<Sizes> found;
    Nulls usual;
    for (std::size_t i = 0; i < std::min(ways.size(), most_searches) && found.empty(); ++i) {
      if (i == 0 || ways[i].any()) found = find_sizes(usual = ways[i]);
    }
    if (found.empty()) {
      cases.skipped.push_back(
          text("no sizes were found that it takes ({}); give check.sizes", refusal_));
    }

    const auto try_to_add = [&](const Sizes& sizes, const Twist& twist) {
      std::optional<Case> made = attempt(sizes, twist);
      if (made) cases.list.push_back(std::move(*made));
      return made.has_value();
    };
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (!try_to_add(found[i], {i % 2 == 1 ? 3 : 0, i % 3 == 2 ? ways[1] : usual})) {
        try_to_add(found[i], {0, usual});
      }
    }
    for (const Nulls& mixed : std::span(ways).subspan(2)) {
      for (std::size_t i = 0; i < found.size(); ++i) {
        if (try_to_add(found[(found.size() / 2 + i) % found.size()], {0, mixed})) break;
      }
    }
  }

 private:
  struct Twist {
    std::int64_t gap = 0;  ///< Added to each stride.
    Nulls nulls{};
  };

  std::vector<Sizes> find_sizes(const Nulls& nulls) {
    std::vector<Sizes> found;
    // Small cases are quick, but some kernels have no such thing.
    for (const int bits : {16, 24}) {
      most_ = hints_.sizes.empty() ? std::int64_t{1} << bits : std::int64_t{1} << 28;
      if (!found.empty()) break;
      found = awkward_sizes(signature_, hints_, choices_, random_, [&](const Sizes& sizes) {
        return attempt(sizes, {0, nulls}).has_value();
      });
    }
    return found;
  }

  std::optional<Case> attempt(const Sizes& sizes, const Twist& twist) {
    try {
      return make(sizes, twist);
    } catch (const Error& error) {
      refusal_ = error.what();
    } catch (const schema::Expression::Undefined& undefined) {
      refusal_ = text("{} {}", undefined.expression->source(), undefined.reason);
    }
    return std::nullopt;
  }

  Case make(const Sizes& sizes, const Twist& twist) {
    case_ = {&kernel_, &signature_, "", {}, {}, nullptr, {}, {}, {}};
    case_.owner = scalars_ = std::make_shared<std::deque<Array>>();
    words_.clear();
    slots_.fill(0);
    for (const auto& [name, type] : signature_.scope.types()) {
      words_.push_back(text("{} = {}", name, to_string(type)));
    }
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      if (choices_[i].kind != Choice::Kind::stride) pass(choices_[i], sizes[i]);
    }
    for (const schema::Parameter& parameter : signature_.parameters) {
      pass_the_rest(parameter, twist.nulls[parameter.index]);
    }

    std::unique_ptr<bind::Call> call = case_.bind();
    for (const Choice& choice : choices_) {
      if (choice.kind != Choice::Kind::stride ||
          call->origins[choice.slot] == bind::origin::unknown) {
        continue;
      }
      pass(choice, call->values[choice.slot] + twist.gap);
    }
    if (twist.gap != 0) call = case_.bind();
    check_size(*call);
    fill(*call);
    case_.description = join(words_, ", ");
    return std::move(case_);
  }

  Array make_array(std::string_view name, Type type, std::int64_t count, std::int64_t limit,
                   const std::int64_t* slots) {
    const Type lane = lane_type(type);
    return {lane, Layout(count * (type.size / lane.size)),
            bind::make_values(name, type, count, limit, hints_, slots, random_)};
  }

  void add(std::string_view name, Argument argument) {
    argument.name = name;
    case_.arguments.push_back(argument);
  }

  void pass(const Choice& choice, std::int64_t value) {
    if (choice.kind == Choice::Kind::count) {
      // Binding wants the buffers to lie apart.
      const schema::Parameter& buffer = *signature_.find(choice.name);
      const auto address = static_cast<std::uintptr_t>(buffer.index + 1) << 40;
      words_.push_back(text("{} has {}", choice.name, value));
      const auto* data = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
      Argument argument = Argument::host(buffer.type, data, value, true);
      argument.kind = Argument::Kind::device;
      return add(choice.name, argument);
    }
    const schema::Parameter* owner = signature_.owner_of(choice.slot);
    if (owner != nullptr && owner->type.element == Element::boolean) value %= 2;
    const auto range = hints_.ranges.find(choice.name);
    if (range != hints_.ranges.end()) ranged_.insert(choice.slot);
    slots_[choice.slot] = value;
    words_.push_back(text("{} = {}", choice.name, value));
    const Array& kept =
        scalars_->emplace_back(parse_values(std::to_string(value), type_of<std::int64_t>));
    add(choice.name, Argument::scalar(kept.type, kept.bytes.data()));
  }

  void pass_the_rest(const schema::Parameter& parameter, bool is_null) {
    if (is_null) {
      words_.push_back(parameter.name + " = null");
      add(parameter.name, Argument::null());
    } else if (parameter.role == Role::scalar && parameter.slot == schema::slot::none) {
      const Array& kept =
          scalars_->emplace_back(make_array(parameter.name, parameter.type, 1, 4, slots_.data()));
      add(parameter.name, Argument::scalar(parameter.type, kept.bytes.data()));
    }
  }

  void check_size(const bind::Call& call) const {
    bind::check_limits(call, schema::Limits{});
    std::int64_t threads = 1;
    for (schema::Slot axis = 0; axis < 6; ++axis) {
      threads = std::min(threads * call.values[schema::slot::block + axis], most_ + 1);
    }
    const bool too_large =
        std::any_of(signature_.buffers.begin(), signature_.buffers.end(), [&](std::uint16_t index) {
          return call.bound[index].bytes / signature_.parameters[index].type.size > most_;
        });
    if (threads > most_ || too_large) fail(Code::bad_argument, "the call is too large to check");
    for (const schema::Slot slot : ranged_) {
      const auto range = bind::integers_in(hints_.ranges.find(signature_.scope.name(slot))->second,
                                           call.values.data());
      if (range && range->holds(call.values[slot])) continue;
      fail(Code::bad_argument, "{} is outside its range", call.explain(slot));
    }
  }

  void fill(const bind::Call& call) {
    case_.contents.resize(signature_.parameters.size());
    for (const schema::Parameter& parameter : signature_.parameters) {
      if (!is_input(parameter)) continue;
      const std::int64_t count = call.bound[parameter.index].bytes / parameter.type.size;
      if (count != 0 && schema::is_integer(parameter.type) &&
          !hints_.ranges.contains(parameter.name) && bind::index_limit(parameter, call) == 0) {
        fail(Code::bad_argument, "{} may hold indices into a buffer that is empty", parameter.name);
      }
      case_.contents[parameter.index] =
          make_array(parameter.name, parameter.type, count, bind::index_limit(parameter, call),
                     call.values.data())
              .bytes;
    }
    for (const manifest::GlobalSchema& global : manifest_.globals) {
      if (!hints_.ranges.contains(global.name) || signature_.find(global.name) != nullptr) continue;
      case_.globals[global.full_name] =
          make_array(global.name, global.type, global.count, 1, call.values.data());
    }
  }

  const manifest::Manifest& manifest_;
  const schema::KernelSchema& kernel_;
  const schema::Signature& signature_;
  const schema::CheckHints& hints_;
  const std::vector<Choice> choices_;
  Random random_;
  std::int64_t most_ = 0;  ///< Threads, and elements in a buffer.
  std::set<schema::Slot> ranged_;
  std::string refusal_;

  // The case that is being made.
  Case case_;
  std::shared_ptr<std::deque<Array>> scalars_;
  std::vector<std::string> words_;
  std::array<std::int64_t, schema::slot::limit> slots_{};
};

/// Files are sought beside the manifest.
std::vector<Assignment> to_assignments(const std::vector<std::string>& words,
                                       const fs::path& folder) {
  std::vector<Assignment> assignments;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string value = word.substr(equals + 1);
    assignments.push_back({word.substr(0, equals), value.starts_with('@')
                                                       ? "@" + (folder / value.substr(1)).native()
                                                       : value});
  }
  return assignments;
}

Case read_example(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
                  const schema::CheckHints::Example& example, const fs::path& folder) {
  struct Typed {
    std::vector<Assignment> assignments;
    std::optional<CommandLineCall> call;
  };
  const auto typed = std::make_shared<Typed>();
  typed->assignments = to_assignments(example.call, folder);
  CommandLineCall& call = typed->call.emplace(
      manifest::describe(kernel), typed->assignments,
      [&](std::span<const Argument> known) { return bind::overload_so_far(kernel, known); });
  call.allocate_outputs([&](std::span<const Argument> given) {
    const std::vector<Argument> named = bind::spell_out(kernel, given);
    const bind::Call planned =
        bind::bind_call(kernel, example.launch, named, {multiprocessors, bind::Absent::outputs});
    return CallPlan{named, bind::outputs_left_out(named, planned), nullptr};
  });

  Case made{&kernel,
            &kernel.signatures[call.overload()],
            text("the example at line {}", example.line),
            example.launch,
            {call.arguments().begin(), call.arguments().end()},
            typed,
            {},
            {},
            {}};
  const std::unique_ptr<bind::Call> bound = made.bind();
  for (const schema::Parameter& parameter : made.signature->parameters) {
    std::string& contents = made.contents.emplace_back();
    if (!is_input(parameter) && (parameter.role != Role::out || !parameter.dimensions.empty())) {
      continue;
    }
    const bind::Bound& buffer = bound->bound[parameter.index];
    if (buffer.bytes != 0) contents.assign(static_cast<const char*>(buffer.data), buffer.bytes);
  }
  for (const auto& [name, value] : to_assignments(example.expect, folder)) {
    const schema::Parameter& output = *made.signature->find(name);
    made.expected[name] = read_array(value, {output.type, output.dimensions.size()});
  }
  for (const Assignment& assignment : to_assignments(example.globals, folder)) {
    const auto global =
        std::find_if(manifest.globals.begin(), manifest.globals.end(),
                     [&](const manifest::GlobalSchema& g) { return g.name == assignment.name; });
    if (global == manifest.globals.end()) {
      fail(Code::bad_manifest, "it has no global called {}", assignment.name);
    }
    made.globals[global->full_name] = read_array(assignment.value, {global->type});
  }
  return made;
}

void note_variants_left_out(const schema::KernelSchema& kernel, Cases& cases) {
  std::set<const schema::Variant*> reached;
  for (const Case& made : cases.list) reached.insert(made.bind()->variant);
  for (const schema::Signature& signature : kernel.signatures) {
    for (const schema::Variant& variant : signature.variants) {
      if (reached.contains(&variant) || variant.may_be_missing) continue;
      cases.skipped.push_back(text("no case reaches {}; give check.sizes", variant.entry));
    }
  }
}

}  // namespace

std::unique_ptr<bind::Call> Case::bind() const {
  return std::make_unique<bind::Call>(bind::bind_call(*kernel, launch, arguments, settings()));
}

Cases make_cases(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
                 const fs::path& folder, std::uint64_t seed) {
  const schema::CheckHints& hints = *kernel.hints;
  Cases cases;
  for (const schema::CheckHints::Example& example : hints.examples) {
    cases.list.push_back(with_context(text("{}:{}", manifest.origin, example.line), [&] {
      return read_example(manifest, kernel, example, folder);
    }));
  }
  for (const schema::Signature& signature : kernel.signatures) {
    const std::string reason = hints.skip.empty() ? what_is_missing(kernel, signature) : hints.skip;
    if (reason.empty()) {
      Maker(manifest, kernel, signature, seed).add_to(cases);
    } else if (cases.skipped.empty()) {
      cases.skipped.push_back(hints.examples.empty() ? reason : "only its examples ran: " + reason);
    }
  }
  if (cases.skipped.empty()) note_variants_left_out(kernel, cases);
  return cases;
}

}  // namespace kerndock::tools::check
