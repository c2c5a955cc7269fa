#include "tools/check/samples.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "base/random.hpp"
#include "manifest/space.hpp"
#include "tools/check/reporter.hpp"

namespace kerndock::tools::check {
namespace {

std::vector<schema::Choice> sample_configurations(const manifest::Manifest& manifest,
                                                  const schema::KernelSchema& kernel,
                                                  std::string_view code, std::size_t count,
                                                  std::uint64_t seed) {
  constexpr int draws = 64;
  std::vector<std::string> functions;
  for (const schema::Signature& signature : kernel.signatures) {
    for (const schema::Variant& variant : signature.variants) {
      if (!variant.may_be_missing) functions.push_back(variant.symbol);
    }
  }
  if (functions.empty()) return {};
  const NamedIntegers defaults = schema::defaults_of(kernel.constants);
  std::set seen(defaults.begin(), defaults.end());
  const auto novelty = [&](const schema::Choice& choice) {
    return std::ranges::count_if(choice.configuration.constants,
                                 [&](const auto& value) { return !seen.contains(value); });
  };
  Random random(seed);
  std::vector<schema::Choice> chosen;
  for (std::size_t turn = 0; turn < count; ++turn) {
    const std::string& function = functions[(seed - 1 + turn) % functions.size()];
    const manifest::Space space(manifest, kernel, function);
    std::vector<std::size_t> open = space.admitted(code);
    std::erase(open, 0);
    if (open.empty()) continue;
    std::optional<schema::Choice> best;
    for (int draw = 0; draw < draws; ++draw) {
      const schema::Choice other{function, {space.at(random.among(open))}};
      const bool is_better = !best || novelty(other) > novelty(*best);
      if (is_better && std::ranges::count(chosen, other) == 0) best = other;
    }
    if (!best) continue;
    seen.insert(best->configuration.constants.begin(), best->configuration.constants.end());
    chosen.push_back(*best);
  }
  return chosen;
}

}  // namespace

void add_sampled_cases(registry::KernelEntry& kernel, std::optional<std::size_t> count,
                       const fs::path& folder, std::uint64_t seed, Cases& cases) {
  std::size_t most_others = 0;
  for (const schema::Constant& constant : kernel.schema.constants) {
    most_others = std::max(most_others, constant.values.size() - 1);
  }
  if (most_others == 0 || count == 0) return;
  const manifest::Manifest& whole = kernel.plugin.plugin().manifest();
  std::string code;
  try {
    code = kernel.plugin.source_text(kernel.schema);
  } catch (const Error& error) {
    return add_once(cases.skipped, text("all but its default constants: {}", error.what()));
  }
  for (const auto& [function, configuration] :
       sample_configurations(whole, kernel.schema, code,
                             count.value_or(std::clamp<std::size_t>(most_others, 4, 8)), seed)) {
    try {
      const manifest::Manifest configured =
          manifest::Space(whole, kernel.schema, function).manifest_for(configuration);
      Cases more = make_cases(whole, kernel.plugin.adopt(configured).schema, folder, seed);
      std::ranges::move(more.list, std::back_inserter(cases.list));
    } catch (const Error& error) {
      add_once(cases.skipped, text("with {}: {}", to_string(configuration), error.what()));
    }
  }
}

}  // namespace kerndock::tools::check
