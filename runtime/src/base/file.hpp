#pragma once

// Reading and writing files. Every failure is an `Error` that names the path and the cause.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/byte_source.hpp"

namespace kerndock {

namespace fs = std::filesystem;

/// Owns a file descriptor. That is never a standard one, even if the host has closed those: what it
/// printed would then go there.
class Descriptor {
 public:
  Descriptor() = default;
  /// `number()` is negative if that is, or if it couldn't be moved. `errno` then says why.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

  /// Writes all of `bytes`. `name` is for the message if that fails.
  void write(std::string_view bytes, const fs::path& name) const;
  /// Reads to the end, or until there are more than `limit` bytes.
  [[nodiscard]] std::string drain(const fs::path& name, std::size_t limit) const;

 private:
  int number_ = -1;
};

/// A regular file, read piece by piece.
class InputFile {
 public:
  explicit InputFile(const fs::path& path);
  /// One that is in memory, and that nothing else can reach. `label` names it.
  static InputFile in_memory(std::string_view bytes, const std::string& label);

  /// The same, with what this file holds now.
  [[nodiscard]] InputFile private_copy() const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// The caller keeps the range within `size()`.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t count) const;
  /// This file must outlive it, and stay where it is.
  [[nodiscard]] ByteSource bytes() const {
    return {size_, std::bind_front(&InputFile::read, this)};
  }

 private:
  InputFile() = default;

  fs::path path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

inline constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

/// The whole file, which may be a pipe. Throws if it has more than `limit` bytes.
std::string read_file(const fs::path& path, std::size_t limit = no_limit);

/// Writes `pieces` beside `path` and renames them into place, so a failure leaves the old file.
/// It refuses to replace a device, a pipe or a socket.
void write_file(const fs::path& path, std::span<const std::string_view> pieces,
                fs::perms permissions = fs::perms{0666});
void write_file(const fs::path& path, std::string_view bytes,
                fs::perms permissions = fs::perms{0666});

/// The same, for a user's file. It keeps the old one's permissions, and writes through a link.
void overwrite_file(const fs::path& path, std::span<const std::string_view> pieces);

/// Adds `bytes` to its end in one write, so that other processes may too. It creates a missing one.
void append_to_file(const fs::path& path, std::string_view bytes);

/// Throws unless `overwrite_file` could write it, as far as can be told without trying.
void check_can_write(const fs::path& path);

/// Waits until no other holder of the result has the folder that `path` is in. Where the file
/// system has no locks, it doesn't wait.
[[nodiscard]] Descriptor lock_folder_of(const fs::path& path);

/// Creates a folder and its parents, if they are missing.
void make_folder(const fs::path& path);

/// The same, but only this user may enter the last, if it is new.
void make_private_folder(const fs::path& path);

/// Whether `path` is what `write_file` writes to before it renames.
bool is_draft(const fs::path& path);

/// It is no error if the file has gone already.
void remove_file(const fs::path& path);

/// Sets a file's time to now, if it can.
void touch(const fs::path& path);

struct FileStatus {
  std::uint64_t bytes = 0;
  std::int64_t modified = 0;  ///< Nanoseconds since 1970.
  /// Whether anyone but this user and root may change it.
  bool others_may_write = false;
  bool anyone_may_write = false;
  bool is_sticky = false;
  std::int64_t changed = 0;  ///< As `modified`, but nothing can set it back.
  std::uint64_t inode = 0;

  /// It differs after an edit in a later tick of the clock, and for another file at the same path.
  [[nodiscard]] std::string stamp() const;
};

/// It follows links.
std::optional<FileStatus> file_status(const fs::path& path);

/// For relative paths that must keep their meaning if the host moves. Empty if it has been removed.
fs::path working_folder();

/// What a folder holds, sorted by name.
std::vector<fs::path> list_folder(const fs::path& path);

/// These follow links, and say false where they can't tell.
bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);

/// A new, private folder that goes with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// A signal handler may ask.
  static bool any_exists() noexcept { return count != 0; }

 private:
  static inline constinit std::atomic<int> count{0};

  fs::path path_;
};

/// Throws `can't VERB PATH: CAUSE`, with the cause from `errno`.
[[noreturn]] void fail_io(std::string_view verb, const fs::path& path);

}  // namespace kerndock
