#pragma once

// The kinds of file that a `source` may name, and which of them go together.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/toml.hpp"
#include "kerndock/tuning.hpp"

namespace kerndock::manifest {

/// What a file in `source` holds, going by its extension.
enum class SourceKind { cuda, host, ptx, cubin, fatbin };
std::optional<SourceKind> source_kind(std::string_view path);
constexpr bool is_prebuilt(SourceKind kind) {
  return kind != SourceKind::cuda && kind != SourceKind::host;
}

/// What a plugin calls a file's code that is compiled with other constants than the rest of it, and
/// maybe for one function alone: `k.cu with TILE = 16 for sum<f32>`.
std::string name_of_code(std::string_view source, const NamedIntegers& constants,
                         std::string_view function = "");
/// The file in such a name. A file's own is returned as it is.
std::string file_of(std::string_view code);

/// `host` says whether they are for a host function.
std::vector<std::string> read_sources(const TomlValue& value, bool host);

}  // namespace kerndock::manifest
