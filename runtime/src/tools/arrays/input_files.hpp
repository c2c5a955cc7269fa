#pragma once

// The files that one command reads, each as often as it likes.

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "base/file.hpp"

namespace kerndock::tools {

/// A pipe can be read only once, so its bytes are kept. Copies share those.
class InputFiles {
 public:
  [[nodiscard]] std::string read(const fs::path& path) const;
  /// Up to `most` bytes. There are none if it isn't there, which `read` will say.
  [[nodiscard]] std::string read_start(const fs::path& path, std::size_t most) const;

 private:
  using BytesByPath = std::map<fs::path, std::string>;

  /// Null unless it is a pipe, or the like.
  [[nodiscard]] const std::string* piped(const fs::path& path) const;

  std::shared_ptr<BytesByPath> pipes_ = std::make_shared<BytesByPath>();
};

}  // namespace kerndock::tools
