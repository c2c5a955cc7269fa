#include "registry/tuned_code.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "manifest/space.hpp"
#include "schema/check_hints.hpp"

namespace kerndock::registry {
namespace {

// Tuning files hold sums of these texts, so a change to them makes every entry stale.
std::string spell_function(const schema::KernelSchema& kernel, const std::string& function) {
  const schema::Signature& signature = *kernel.signature_with(function);
  std::string all = text("{} {}\n", function, kernel.in_place);
  for (const schema::Macro& macro : kernel.macros) all += text("{} {}\n", macro.name, macro.value);
  for (const schema::Parameter& parameter : signature.parameters) all += parameter.spelling + "\n";
  for (const schema::Variant& variant : signature.variants) {
    const bool is_it = variant.symbol == function;
    for (const auto& [kind, target, expression] : variant.clauses) {
      if (!is_it && kind != schema::Clause::Kind::when) continue;
      all += text("{} {} {}\n", static_cast<int>(kind), target, expression.source());
    }
    if (!is_it) continue;
    for (const std::int64_t value : variant.initial) all += text("{} ", value);
    return all + text("{} {} {}\n", variant.entry, variant.cooperative,
                      variant.pointwise ? variant.pointwise->source() : "");
  }
  return all;
}

std::string spell_standards(const schema::CheckHints& hints) {
  std::string all = hints.tolerance ? text("{}\n", *hints.tolerance) : "\n";
  for (const schema::CheckHints::Names* names : {&hints.ignore, &hints.any_order}) {
    all += join(std::vector(names->begin(), names->end()), " ") + "\n";
  }
  for (const auto& [name, ends] : hints.ranges) {
    for (const auto& [number, expression] : ends) {
      all += text("{} {} {}\n", name, number, expression ? expression->source() : "");
    }
  }
  return all;
}

}  // namespace

bool shares_its_file(const manifest::Manifest& manifest, const std::string& kernel) {
  const schema::KernelSchema& own = *manifest.find(kernel);
  return own.variant_count() > 1 ||
         std::ranges::count(manifest.globals, own.sources, &manifest::GlobalSchema::sources) != 0 ||
         std::ranges::count(manifest.kernels, own.sources, &schema::KernelSchema::sources) > 1;
}

std::string code_sum(const Plugin& plugin, const schema::KernelSchema& configured) {
  std::string all = spell_function(configured, configured.choice.value().function) +
                    spell_standards(*configured.hints) +
                    text("{}\n", shares_its_file(plugin.manifest(), configured.name));
  for (const std::string& source : configured.sources) {
    all += plugin.source_sum(manifest::file_of(source));
  }
  return sha256(all);
}

manifest::Manifest manifest_for(const config::TunedEntry& entry, const Plugin& plugin) {
  const manifest::Manifest& whole = plugin.manifest();
  const auto kernel =
      std::ranges::find(whole.kernels, entry.kernel, &schema::KernelSchema::full_name);
  if (kernel == whole.kernels.end()) fail(Code::not_found, "{} has no such kernel", whole.name);
  // A tool that rewrites TOML may sort its keys.
  Configuration configuration = entry.choice.configuration;
  std::ranges::stable_sort(configuration.constants, {}, [&](const auto& value) {
    return std::ranges::find(kernel->constants, value.first, &schema::Constant::name);
  });
  manifest::Manifest configured =
      manifest::Space(whole, *kernel, entry.choice.function).manifest_for(configuration);
  for (const auto& [name, size] : entry.sizes) {
    if (kernel->signature_with(entry.choice.function)->scope.find(name)) continue;
    fail(Code::not_found, "it has no size called {:.128}", name);
  }
  if (code_sum(plugin, configured.kernels.front()) != entry.code) {
    fail(Code::bad_config, "the kernel's code or the entry has changed since it was tuned");
  }
  return configured;
}

}  // namespace kerndock::registry
