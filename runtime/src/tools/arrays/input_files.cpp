#include "tools/arrays/input_files.hpp"

#include <algorithm>
#include <cstdint>
#include <system_error>

namespace kerndock::tools {

std::string InputFiles::read(const fs::path& path) const {
  const std::string* bytes = piped(path);
  return bytes != nullptr ? *bytes : read_file(path);
}

std::string InputFiles::read_start(const fs::path& path, std::size_t most) const {
  if (const std::string* bytes = piped(path)) return bytes->substr(0, most);
  if (!is_file(path)) return "";
  const InputFile file(path);
  return file.read(0, std::min<std::uint64_t>(file.size(), most));
}

const std::string* InputFiles::piped(const fs::path& path) const {
  if (const auto kept = pipes_->find(path); kept != pipes_->end()) return &kept->second;
  std::error_code ignored;
  if (!fs::is_other(path, ignored)) return nullptr;
  return &pipes_->emplace(path, read_file(path)).first->second;
}

}  // namespace kerndock::tools
