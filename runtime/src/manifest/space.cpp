#include "manifest/space.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.hpp"
#include "manifest/read_constants.hpp"
#include "manifest/read_kernel.hpp"
#include "schema/geometry.hpp"

namespace kerndock::manifest {
namespace {

bool value_mentions(const TomlValue& value, const std::string& name) {
  if (value.kind() == TomlValue::Kind::string) return mentions(value.string(), name);
  return value.kind() == TomlValue::Kind::array &&
         std::ranges::any_of(value.items(), [&](auto& item) { return value_mentions(item, name); });
}

}  // namespace

Space::Space(const Manifest& manifest, const schema::KernelSchema& kernel, std::string function)
    : manifest_(manifest), kernel_(kernel), function_(std::move(function)) {
  const schema::Signature* signature = kernel.signature_with(function_);
  if (signature == nullptr || !kernel.is_launched()) {
    fail(Code::not_found, "{} launches no function called {:.128}", kernel.full_name, function_);
  }
  variant_ = &*std::ranges::find(signature->variants, function_, &schema::Variant::symbol);
  place_ = variant_ - signature->variants.data();
  root_ = TomlValue::parse(manifest.source, manifest.origin, Code::bad_manifest);
}

std::size_t Space::size() const {
  std::size_t count = 1;
  for (const schema::Constant& constant : kernel_.constants) count *= constant.values.size();
  return count;
}

NamedIntegers Space::at(std::size_t index) const {
  NamedIntegers values;
  for (const schema::Constant& constant : kernel_.constants) {
    values.emplace_back(constant.name, constant.values[index % constant.values.size()]);
    index /= constant.values.size();
  }
  return values;
}

const TomlValue* Space::find(std::size_t place, std::string_view key) const {
  const TomlValue* variants = table().find("variants");
  const bool is_listed = variants != nullptr && place < variants->items().size();
  const TomlValue* own = is_listed ? variants->items()[place].find(key) : nullptr;
  return own != nullptr ? own : table().find(key);
}

bool Space::reads(std::size_t place, const std::string& constant) const {
  constexpr std::array keys{"params", "entry", "threads", "grid", "block", "shared", "cluster"};
  return std::ranges::any_of(keys, [&](const char* key) {
    const TomlValue* value = find(place, key);
    return value != nullptr && value_mentions(*value, constant);
  });
}

bool Space::is_in_schema(const std::string& constant) const {
  bool is_read = false;
  for (std::size_t place = 0; place < kernel_.signatures.front().variants.size(); ++place) {
    is_read = is_read || reads(place, constant);
  }
  return is_read;
}

/// Those that read nothing but the names in `scope`.
std::vector<schema::Expression> Space::conditions(const schema::Scope& scope) const {
  const TomlValue* list = find(place_, "require");
  if (list == nullptr) return {};
  std::vector<schema::Expression> found;
  for (const TomlValue& condition : list->one_or_more()) {
    try {
      found.emplace_back(condition.string(), scope);
    } catch (const Error&) {
      continue;  // It is about a call.
    }
    const auto is_built_in = [](schema::Slot slot) { return slot < schema::slot::first_name; };
    if (std::ranges::any_of(found.back().inputs(), is_built_in)) found.pop_back();
  }
  return found;
}

std::vector<std::size_t> Space::admitted(std::string_view code) const {
  std::vector<bool> is_held;
  for (const schema::Constant& constant : kernel_.constants) {
    is_held.push_back(is_in_schema(constant.name) && !reads(place_, constant.name) &&
                      !mentions(code, constant.name));
  }
  schema::Scope scope(kernel_.signature_with(function_)->scope.types());
  for (const schema::Constant& constant : kernel_.constants) scope.add(constant.name);
  const std::vector<schema::Expression> required = conditions(scope);
  std::vector<std::int64_t> slots(scope.size());
  std::vector<std::size_t> indices;
  for (std::size_t index = 0, count = size(); index < count; ++index) {
    std::size_t rest = index;
    bool is_wanted = true;
    for (std::size_t i = 0; i < is_held.size(); ++i) {
      const std::vector<std::int64_t>& values = kernel_.constants[i].values;
      is_wanted = is_wanted && (!is_held[i] || rest % values.size() == 0);
      slots[schema::slot::first_name + i] = values[rest % values.size()];
      rest /= values.size();
    }
    const auto is_met = [&](const schema::Expression& each) { return each.holds(slots.data()); };
    if (is_wanted && std::ranges::all_of(required, is_met)) indices.push_back(index);
  }
  return indices;
}

void Space::check_is_listed(const NamedIntegers& constants) const {
  const auto is_listed = [](const auto& given, const schema::Constant& constant) {
    return given.first == constant.name && std::ranges::count(constant.values, given.second) != 0;
  };
  if (std::ranges::equal(constants, kernel_.constants, is_listed)) return;
  fail(Code::not_found, "the constants of {} have no such combination as {{ {:.512} }}",
       kernel_.full_name, schema::spell(constants));
}

void Space::give_block(const Dim3& block, schema::Variant& variant) const {
  if (variant.declares_block && !variant.tunable) {
    fail(Code::bad_launch, "{}'s schema fixes its block", kernel_.full_name);
  }
  std::erase_if(variant.clauses, [](const schema::Clause& each) {
    return each.kind == schema::Clause::Kind::block;
  });
  schema::store(block, &variant.initial[schema::slot::block]);
}

schema::KernelSchema Space::schema_for(const Configuration& configuration) const {
  const auto& [constants, block] = configuration;
  check_is_listed(constants);
  std::vector<std::string> globals;
  for (const GlobalSchema& global : manifest_.globals) globals.push_back(global.name);
  schema::KernelSchema made = read_kernel(table(), manifest_.name, globals, &constants);
  made.choice = {function_, configuration};
  made.sources = kernel_.sources;
  made.listed_sources = kernel_.listed_sources;
  made.macros = with_constants(kernel_.macros, kernel_, constants);
  if (constants != schema::defaults_of(kernel_.constants)) {
    for (std::string& source : made.sources) source = name_of_code(source, constants, function_);
  }
  for (schema::Signature& signature : made.signatures) {
    for (schema::Variant& variant : signature.variants) {
      variant.is_left_out = variant.symbol != function_;
      variant.may_be_missing = variant.is_left_out;
      if (!variant.is_left_out && block.axes != 0) give_block(block, variant);
    }
  }
  return made;
}

Manifest Space::manifest_for(const Configuration& configuration) const {
  Manifest made{.name = manifest_.name,
                .version = manifest_.version,
                .kernels = {schema_for(configuration)},
                .build = manifest_.build,
                .linked = manifest_.linked,
                .origin = manifest_.origin,
                .source = manifest_.source};
  for (const GlobalSchema& global : manifest_.globals) {
    if (global.sources != kernel_.sources) continue;
    made.globals.emplace_back(global).sources = made.kernels.front().sources;
  }
  return made;
}

}  // namespace kerndock::manifest
