#include "compile/unit.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "image/image.hpp"

namespace kerndock {

void Unit::refuse(const Entry& entry, std::string_view complaint, int line) const {
  fail(Code::bad_manifest, "{}:{}: {}: {}", manifest->origin, line != 0 ? line : entry.line,
       entry.subject, complaint);
}

void Unit::check_source_is_in(const fs::path& folder) const {
  const fs::path file = folder / source;
  if (!is_file(file)) refuse(entries.front(), text("its source {} is not there", file.native()));
}

std::vector<Unit> units_of(const Manifest& manifest) {
  std::vector<Unit> units;
  std::map<std::string, std::size_t> index_of;
  const auto add = [&](const std::vector<std::string>& sources, const Entry& entry) {
    for (const std::string& source : sources) {
      const auto [at, is_new] = index_of.try_emplace(source, units.size());
      if (is_new) units.push_back({&manifest, source, source_kind(source).value(), {}});
      units[at->second].entries.push_back(entry);
    }
  };
  for (const KernelSchema& kernel : manifest.kernels) {
    for (const Signature& signature : kernel.signatures) {
      for (const Variant& variant : signature.variants) {
        add(kernel.sources, {variant.symbol, variant.entry, kernel.name, variant.line,
                             variant.may_be_missing, &signature, nullptr});
      }
    }
  }
  for (const GlobalSchema& global : manifest.globals) {
    add(global.sources,
        {"@" + global.name, global.entry, global.name, global.line, false, nullptr, &global});
  }
  return units;
}

Spelling split_spelling(const std::string& entry) {
  std::string plain = replace_all(demangle(entry), "(anonymous namespace)::", "");
  if (plain.starts_with("void ")) plain.erase(0, 5);  // A template's name has its return type.
  if (!plain.ends_with(')')) return {std::string(trim(plain)), ""};
  std::size_t open = plain.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += static_cast<int>(plain[open] == ')') - static_cast<int>(plain[open] == '(');
  }
  return {std::string(trim(plain.substr(0, open))), plain.substr(open)};
}

}  // namespace kerndock
