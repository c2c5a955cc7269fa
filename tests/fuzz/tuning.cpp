#include "fuzz/tuning.hpp"

#include <algorithm>

#include "compile/embedded_sources.hpp"
#include "config/shapes_file.hpp"
#include "config/tuning_file.hpp"
#include "fuzz/parsers.hpp"

namespace kerndock::test {

void read_tuning(std::string_view bytes) {
  const std::vector<config::TunedEntry> entries = config::decode_tuning(std::string(bytes), "t");
  const auto again = config::parse_tuning(config::spell_tuning(entries), "t");
  const auto is_same = [](const config::TunedEntry& a, const config::TunedEntry& b) {
    return a.kernel == b.kernel && a.sizes == b.sizes && a.code == b.code && a.device == b.device &&
           a.is_exact == b.is_exact && a.choice.function == b.choice.function &&
           to_string(a.choice.configuration) == to_string(b.choice.configuration);
  };
  expect(std::ranges::equal(entries, again, is_same), "a tuning file is rewritten whole");
}

void read_shapes(std::string_view bytes) {
  const std::vector<config::NotedCall> calls = config::parse_shapes(bytes, "s");
  std::string twice;
  for (const config::NotedCall& call : calls) twice += spell_call(call) + spell_call(call);
  expect(std::ranges::equal(calls, config::parse_shapes(twice, "s"), {}, &config::NotedCall::key,
                            &config::NotedCall::key),
         "a call that is noted twice is read once");
}

void read_embedded(std::string_view bytes) {
  const compile::EmbeddedSources embedded = compile::parse_embedded(bytes);
  for (const auto& [name, content] : embedded.files) {
    expect(fs::path(name).is_relative(), "an embedded file is written only within its copy");
  }
  expect(compile::parse_embedded(spell_embedded(embedded)).files == embedded.files,
         "embedded files keep their bytes");
}

}  // namespace kerndock::test
