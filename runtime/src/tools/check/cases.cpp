#include "tools/check/cases.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "base/fail.hpp"
#include "bind/binding.hpp"
#include "bind/left_out.hpp"
#include "manifest/describe.hpp"
#include "tools/check/promise_cases.hpp"
#include "tools/check/reporter.hpp"
#include "tools/command_line_call.hpp"

namespace kerndock::tools::check {
namespace {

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

void keep_to_choice(const schema::Choice& choice, Cases& cases) {
  std::erase_if(cases.list, [](const Case& made) { return made.bind()->variant->is_left_out; });
  for (Case& made : cases.list) {
    made.description =
        to_string(choice.configuration) + (made.description.empty() ? "" : ", ") + made.description;
  }
}

void note_variants_left_out(const schema::KernelSchema& kernel, Cases& cases) {
  std::set<const schema::Variant*> reached;
  for (const Case& made : cases.list) reached.insert(made.bind()->variant);
  for (const schema::Signature& signature : kernel.signatures) {
    for (const schema::Variant* variant : variants_left_out(signature, reached)) {
      cases.skipped.push_back(text("no case reaches {}; give check.sizes", variant->entry));
    }
  }
}

}  // namespace

UsualCalls add_seeded_cases(Maker& maker, const schema::Signature& signature, Cases& cases) {
  const std::vector<Nulls> ways = ways_to_leave_out(optional_buffers(signature));
  const auto [usual, found] = find_usual_calls(ways, [&](const Nulls& nulls) {
    return maker.awkward([&](const Sizes& sizes) {
      return maker.attempt(sizes, {0, nulls}).has_value();
    });
  });
  if (found.empty()) {
    cases.skipped.push_back(
        text("no sizes were found that it takes ({}); give check.sizes", maker.refusal()));
  }

  const auto try_to_add = [&](const Sizes& sizes, const Maker::Twist& twist) {
    std::optional<Case> made = maker.attempt(sizes, twist);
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
  return {usual, found};
}

Cases make_cases(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
                 const fs::path& folder, std::uint64_t seed) {
  const schema::CheckHints& hints = *kernel.hints;
  Cases cases;
  for (const schema::CheckHints::Example& example : hints.examples) {
    try {
      cases.list.push_back(read_example(manifest, kernel, example, folder));
    } catch (const Error& error) {
      // An example need suit only the default.
      if (!kernel.choice) fail_again(error, text("{}:{}", manifest.origin, example.line));
    }
  }
  std::vector<std::string> promises_skipped;
  for (const schema::Signature& signature : kernel.signatures) {
    const std::string reason = what_is_missing(kernel, signature);
    if (reason.empty()) {
      Maker maker(manifest, kernel, signature, seed);
      const UsualCalls usual = add_seeded_cases(maker, signature, cases);
      PromiseCases more = make_promise_cases(maker, signature, hints, usual);
      std::ranges::move(more.list, std::back_inserter(cases.list));
      std::ranges::move(more.skipped, std::back_inserter(promises_skipped));
    } else if (cases.skipped.empty()) {
      cases.skipped.push_back(hints.examples.empty() ? reason : "only its examples ran: " + reason);
    }
  }
  if (kernel.choice) keep_to_choice(*kernel.choice, cases);
  if (cases.skipped.empty()) note_variants_left_out(kernel, cases);
  for (const std::string& skipped : promises_skipped) add_once(cases.skipped, skipped);
  return cases;
}

}  // namespace kerndock::tools::check
