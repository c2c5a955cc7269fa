#include "compile/cache.hpp"

#include <algorithm>
#include <chrono>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "base/system.hpp"

namespace kerndock::compile {
namespace {

// An entry is four lines, and then its payload: this, the checksum of all that follows, its own
// key, and its label.
constexpr std::string_view magic = "kerndock cache 1\n";
constexpr std::size_t sum_size = 64;
constexpr std::size_t label_start = magic.size() + 2 * (sum_size + 1);
constexpr std::string_view extension = ".entry";

fs::path default_folder() {
  const fs::path xdg = environment("XDG_CACHE_HOME").value_or("");
  if (xdg.is_absolute()) return xdg / "kerndock";
  const fs::path home = environment("HOME").value_or("");
  return home.is_absolute() && is_folder(home) ? home / ".cache/kerndock" : fs::path();
}

std::optional<std::string> payload_of(std::string_view entry, const std::string& key) {
  if (entry.size() < label_start || !entry.starts_with(magic)) return std::nullopt;
  const std::string_view body = entry.substr(magic.size() + sum_size + 1);
  const std::size_t end = entry.find('\n', label_start);
  if (entry.substr(magic.size(), sum_size + 1) != sha256(body) + "\n" || !body.starts_with(key) ||
      end == std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(entry.substr(end + 1));
}

std::string label_of(const Cache::Entry& entry) {
  std::string start;
  try {
    const InputFile file(entry.file);
    start = file.read(0, std::min<std::uint64_t>(file.size(), 1024));
  } catch (const Error&) {
    return "(unreadable)";  // Another process may have just dropped it.
  }
  if (start.size() < label_start || !start.starts_with(magic)) return "(damaged)";
  return start.substr(label_start, start.find('\n', label_start) - label_start);
}

bool is_entry(const fs::path& file) {
  return file.extension() == extension && file.stem().native().size() == sum_size;
}

}  // namespace

Cache::Cache(const Config& config, const Log& log)
    : folder_(config.cache_folder.empty() ? default_folder() : fs::absolute(config.cache_folder)),
      limit_(config.cache_limit),
      log_(log) {}

void Cache::warn_once(std::string_view cause) const {
  if (!warned_.exchange(true)) log_.warn("compiled code is not being cached on disk: {}", cause);
}

void Cache::check_private() const {
  const std::optional<FileStatus> status = file_status(folder_);
  if (!status || status->others_may_write) {
    fail(Code::io, "another user could write to {}", folder_.native());
  }
}

std::optional<std::string> Cache::find(const std::string& key) const {
  const fs::path file = folder_ / (key + std::string(extension));
  if (folder_.empty() || !is_file(file)) return std::nullopt;
  try {
    check_private();
    std::optional<std::string> payload = payload_of(read_file(file), key);
    if (payload) {
      touch(file);
    } else {
      log_.info("{} is damaged, and will be made again", file.native());
    }
    return payload;
  } catch (const Error&) {
    return std::nullopt;  // Another process may have just dropped it. Else storing will warn.
  }
}

void Cache::store(const std::string& key, std::string_view label, std::string_view payload) const {
  if (folder_.empty()) return warn_once("there is no home folder; name a folder in KERNDOCK_CACHE");
  try {
    make_private_folder(folder_);
    check_private();
    const std::string body = text("{}\n{}\n{}", key, replace_all(label, "\n", " "), payload);
    write_file(folder_ / (key + std::string(extension)),
               text("{}{}\n{}", magic, sha256(body), body), fs::perms{0600});
    trim_to_limit();
  } catch (const Error& error) {
    warn_once(error.what());
  }
}

/// The entries, and the drafts of entries that are being written or whose writers were killed.
std::vector<Cache::Entry> Cache::list_files() const {
  std::vector<Entry> files;
  if (!is_folder(folder_)) return files;
  for (const fs::path& file : list_folder(folder_)) {
    const std::optional<FileStatus> status = file_status(file);
    if (status && (is_entry(file) || is_draft(file))) {
      files.push_back({file, "", status->bytes, status->modified});
    }
  }
  std::sort(files.begin(), files.end(),
            [](const Entry& a, const Entry& b) { return a.last_used > b.last_used; });
  return files;
}

void Cache::trim_to_limit() const {
  using namespace std::chrono;
  const auto abandoned = duration_cast<nanoseconds>((system_clock::now() - 1h).time_since_epoch());
  std::uint64_t total = 0;
  for (const Entry& entry : list_files()) {
    if (is_entry(entry.file) ? (total += entry.bytes) > limit_
                             : entry.last_used < abandoned.count()) {
      remove_file(entry.file);
    }
  }
}

std::vector<Cache::Entry> Cache::entries() const {
  std::vector<Entry> entries = list_files();
  std::erase_if(entries, [](const Entry& entry) { return !is_entry(entry.file); });
  for (Entry& entry : entries) entry.label = label_of(entry);
  return entries;
}

void Cache::clear() const {
  for (const Entry& entry : list_files()) remove_file(entry.file);
}

}  // namespace kerndock::compile
