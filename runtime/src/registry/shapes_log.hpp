#pragma once

// Noting the calls that a host makes, for `log.shapes`.

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/fork.hpp"
#include "base/log.hpp"
#include "bind/call.hpp"
#include "config/shapes_file.hpp"

namespace kerndock::registry {

inline constexpr std::size_t max_shapes_of_kernel = 256;

/// It adds to its file, and passes over what that has. Any thread may use it. Trouble with the
/// file is a warning, after which it notes no more.
class ShapesLog {
 public:
  ShapesLog(fs::path file, const Log& log) : file_(std::move(file)), log_(log) {}

  void note(const bind::Call& call);

 private:
  /// The caller holds the lock.
  void add(const config::NotedCall& call);

  fs::path file_;
  const Log& log_;
  ForkSafeMutex mutex_;
  /// The keys of the calls so far, by kernel. The file is read at the first.
  std::optional<std::map<std::string, std::set<std::string>>> noted_;
  bool has_failed_ = false;
};

}  // namespace kerndock::registry
