#pragma once

// The cache of compiled code on disk.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "base/log.hpp"
#include "kerndock/config.hpp"

namespace kerndock::compile {

/// Compiled code on disk, by the hash of all that went into it. Any number of threads and processes
/// may share it, and any of them may be killed. Trouble with it is never an error: it warns once,
/// and what can't be found is compiled again.
class Cache {
 public:
  struct Entry {
    fs::path file;
    std::string label;  ///< What it is, for people.
    std::uint64_t bytes = 0;
    std::int64_t last_used = 0;  ///< Nanoseconds since 1970.
  };

  Cache(const Config& config, const Log& log);

  /// Empty if there is no place for it.
  [[nodiscard]] const fs::path& folder() const { return folder_; }

  /// `key` is a SHA-256 sum.
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  /// Then drops the entries that were used longest ago, until the rest are within the limit.
  void store(const std::string& key, std::string_view label, std::string_view payload) const;
  /// Throws unless the folder is there, and no one else could have put code in it.
  void check_private() const;
  /// Whether it has had to warn.
  [[nodiscard]] bool has_failed() const { return warned_; }

  /// The most recently used first.
  [[nodiscard]] std::vector<Entry> entries() const;
  /// Removes the entries, and no other file.
  void clear() const;

 private:
  void warn_once(std::string_view cause) const;
  [[nodiscard]] std::vector<Entry> list_files() const;
  void trim_to_limit() const;

  fs::path folder_;
  std::uint64_t limit_;
  const Log& log_;
  mutable std::atomic<bool> warned_{false};
};

}  // namespace kerndock::compile
