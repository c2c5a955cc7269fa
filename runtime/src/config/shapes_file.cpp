#include "config/shapes_file.hpp"

#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

namespace kerndock::config {
namespace {

std::string spell_words(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(json_string(word));
  return "[" + join(quoted, ", ") + "]";
}

std::vector<std::string> read_assignments(const TomlValue* list) {
  if (list == nullptr) return {};
  for (const TomlValue& item : list->one_or_more()) {
    const std::string& word = item.string();
    const std::size_t equals = word.find('=');
    // No host notes a file, and one that is named here could be anyone's.
    if (equals == 0 || equals == std::string::npos || word[equals + 1] == '@') {
      item.refuse(text("'{:.80}' must be NAME=VALUE, and name no file", word));
    }
  }
  return list->strings();
}

}  // namespace

std::string NotedCall::key() const { return json_string(kernel) + spell_words(sizes); }

std::string spell_call(const NotedCall& call) {
  return text("\n[[calls]]\nkernel = {}\nsizes = {}\nscalars = {}\n", json_string(call.kernel),
              spell_words(call.sizes), spell_words(call.scalars));
}

std::vector<NotedCall> parse_shapes(std::string_view toml, const std::string& origin) {
  const TomlValue root = TomlValue::parse(toml, origin, Code::bad_config, max_shapes_bytes);
  root.allow_only({"calls"});
  if (root.find("calls") == nullptr) return {};
  std::vector<NotedCall> calls;
  std::set<std::string> seen;
  for (const TomlValue& table : root.at("calls").items()) {
    table.allow_only({"kernel", "sizes", "scalars"});
    NotedCall call{table.at("kernel").string(), read_assignments(table.find("sizes")),
                   read_assignments(table.find("scalars"))};
    if (seen.insert(call.key()).second) calls.push_back(std::move(call));
  }
  return calls;
}

std::vector<NotedCall> read_shapes_file(const fs::path& path) {
  return parse_shapes(read_text_file(path, max_shapes_bytes), path);
}

}  // namespace kerndock::config
