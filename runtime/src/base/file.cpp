#include "base/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>
#include <system_error>

#include "base/fail.hpp"
#include "base/system.hpp"

namespace kerndock {
namespace {

constexpr std::string_view draft_prefix = ".kerndock-draft-";

/// Repeats a system call that a signal interrupted.
template <class Call>
ssize_t uninterrupted(const Call& call) {
  ssize_t result = 0;
  do {
    result = call();
  } while (result < 0 && errno == EINTR);
  return result;
}

/// The same for one that writes. Past `ulimit -f` it just fails, where SIGXFSZ would end the host.
template <class Call>
ssize_t writing(const Call& call) {
  sigset_t too_large;
  sigset_t before;
  ::sigemptyset(&too_large);
  ::sigaddset(&too_large, SIGXFSZ);
  ::pthread_sigmask(SIG_BLOCK, &too_large, &before);
  const ssize_t result = uninterrupted(call);
  const int cause = errno;
  const timespec at_once{};
  ::sigtimedwait(&too_large, nullptr, &at_once);  // A write that partly succeeds may raise it too.
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = cause;
  return result;
}

Descriptor open_or_fail(const fs::path& path, int flags) {
  Descriptor descriptor(::open(path.c_str(), flags | O_CLOEXEC));
  if (descriptor.number() < 0) fail_io("open", path);
  return descriptor;
}

/// A rename would put a plain file in the place of a device, such as /dev/null, or of a link to
/// one.
void check_is_replaceable(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_other(fs::status(path, ignored))) return;
  fail(Code::io, "can't write {}: it is a device, a pipe or a socket, and not a file",
       path.native());
}

/// That of the file that a link leads to.
fs::path folder_holding(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored).parent_path();
}

}  // namespace

void fail_io(std::string_view verb, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  fail(Code::io, "can't {} {}: {}", verb, path.native(), cause);
}

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0 || number > STDERR_FILENO) return;
  number_ = ::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void Descriptor::write(std::string_view bytes, const fs::path& name) const {
  while (!bytes.empty()) {
    const ssize_t done = writing([&] { return ::write(number_, bytes.data(), bytes.size()); });
    if (done < 0) fail_io("write", name);
    bytes.remove_prefix(static_cast<std::size_t>(done));
  }
}

std::string Descriptor::drain(const fs::path& name, std::size_t limit) const {
  std::string bytes;
  if (struct stat status{}; ::fstat(number_, &status) == 0) {
    bytes.reserve(std::min(static_cast<std::size_t>(status.st_size), limit));
  }
  std::array<char, 65536> chunk;  // NOLINT(*-member-init): only what is read is used
  while (bytes.size() <= limit) {
    const ssize_t done = uninterrupted([&] { return ::read(number_, chunk.data(), chunk.size()); });
    if (done < 0) fail_io("read", name);
    if (done == 0) break;
    bytes.append(chunk.data(), static_cast<std::size_t>(done));
  }
  return bytes;
}

// O_NONBLOCK, so that a named pipe among the plugins is refused and not waited for.
InputFile::InputFile(const fs::path& path)
    : path_(path), descriptor_(open_or_fail(path, O_RDONLY | O_NONBLOCK)) {
  struct stat status {};
  if (::fstat(descriptor_.number(), &status) != 0) fail_io("read", path);
  if (!S_ISREG(status.st_mode)) fail(Code::io, "{} is not a regular file", path.native());
  size_ = static_cast<std::uint64_t>(status.st_size);
}

InputFile InputFile::in_memory(std::string_view bytes, const std::string& label) {
  InputFile file;
  file.path_ = label;
  file.descriptor_ = Descriptor(::memfd_create(label.substr(0, 200).c_str(), MFD_CLOEXEC));
  if (file.descriptor_.number() < 0) fail_io("make a private copy of", label);
  file.descriptor_.write(bytes, label);
  file.size_ = bytes.size();
  return file;
}

InputFile InputFile::private_copy() const {
  InputFile copy = in_memory("", path_.filename());
  off_t done = 0;
  while (static_cast<std::uint64_t>(done) < size_) {
    const ssize_t sent = writing([&] {
      return ::sendfile(copy.descriptor_.number(), descriptor_.number(), &done, size_ - done);
    });
    if (sent == 0) break;  // The file has shrunk.
    if (sent > 0) continue;
    // Not every file system can send.
    return in_memory(read(0, size_), path_.filename());
  }
  copy.size_ = done;
  return copy;
}

std::string InputFile::read(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t have = 0; have < count;) {
    const ssize_t done = uninterrupted([&] {
      return ::pread(descriptor_.number(), &bytes[have], count - have,
                     static_cast<off_t>(offset + have));
    });
    if (done < 0) fail_io("read", path_);
    if (done == 0) fail(Code::io, "{} shrank while it was being read", path_.native());
    have += static_cast<std::size_t>(done);
  }
  return bytes;
}

std::string read_file(const fs::path& path, std::size_t limit) {
  std::string bytes = open_or_fail(path, O_RDONLY).drain(path, limit);
  if (bytes.size() > limit) {
    fail(Code::io, "{} is larger than the limit of {} bytes", path.native(), limit);
  }
  return bytes;
}

void write_file(const fs::path& path, std::span<const std::string_view> pieces,
                fs::perms permissions) {
  check_is_replaceable(path);
  std::random_device random;
  const fs::path draft =
      path.parent_path() / text("{}{:08x}{:08x}", draft_prefix, random(), random());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               static_cast<mode_t>(permissions)));
  if (file.number() < 0) fail_io("write", path);
  try {
    for (const std::string_view piece : pieces) file.write(piece, path);
    if (::rename(draft.c_str(), path.c_str()) != 0) fail_io("write", path);
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
}

void write_file(const fs::path& path, std::string_view bytes, fs::perms permissions) {
  write_file(path, std::span(&bytes, 1), permissions);
}

void overwrite_file(const fs::path& path, std::span<const std::string_view> pieces) {
  constexpr int most_links = 40;
  std::error_code ignored;
  fs::path file = path;
  // The last link may lead to a file that is yet to be made.
  for (int links = 0; fs::is_symlink(file, ignored); ++links) {
    if (links == most_links) fail(Code::io, "can't write {}: its links form a loop", path.native());
    file = file.parent_path() / fs::read_symlink(file, ignored);
  }
  if (!is_file(file)) return write_file(file, pieces);
  const fs::perms permissions = fs::status(file).permissions();
  write_file(file, pieces, permissions);
  fs::permissions(file, permissions, ignored);  // Whatever the umask.
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  make_folder(folder_holding(path));
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (file.number() < 0) fail_io("write", path);
  file.write(bytes, path);
}

void check_can_write(const fs::path& path) {
  if (is_folder(path)) fail(Code::io, "can't write {}: it is a folder", path.native());
  check_is_replaceable(path);
  if (::access(folder_holding(path).c_str(), W_OK) != 0) fail_io("write", path);
}

Descriptor lock_folder_of(const fs::path& path) {
  Descriptor folder(::open(folder_holding(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (::flock(folder.number(), LOCK_EX) != 0 && errno == EINTR) continue;
  return folder;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail(Code::io, "can't create {}: {}", path.native(), error.message());
}

void make_private_folder(const fs::path& path) {
  if (is_folder(path)) return;
  make_folder((path / "").parent_path().parent_path());
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail_io("create", path);
}

bool is_draft(const fs::path& path) { return path.filename().native().starts_with(draft_prefix); }

void remove_file(const fs::path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_io("remove", path);
}

void touch(const fs::path& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::optional<FileStatus> file_status(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  const bool is_others = status.st_uid != 0 && status.st_uid != ::geteuid();
  // A group of the user's own, which many systems give each user, doesn't count.
  const bool group_may_write = (status.st_mode & S_IWGRP) != 0 && status.st_gid != ::getegid();
  return FileStatus{static_cast<std::uint64_t>(status.st_size),
                    status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
                    is_others || group_may_write || (status.st_mode & S_IWOTH) != 0,
                    (status.st_mode & S_IWOTH) != 0,
                    (status.st_mode & S_ISVTX) != 0,
                    status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec,
                    status.st_ino};
}

std::string FileStatus::stamp() const {
  return text("{}:{}:{}:{}", bytes, modified, changed, inode);
}

fs::path working_folder() {
  std::error_code ignored;
  return fs::current_path(ignored);
}

std::vector<fs::path> list_folder(const fs::path& path) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
    entries.push_back(at->path());
  }
  if (error) fail(Code::io, "can't list {}: {}", path.native(), error.message());
  std::sort(entries.begin(), entries.end(),
            [](const fs::path& a, const fs::path& b) { return a.native() < b.native(); });
  return entries;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::absolute(environment("TMPDIR").value_or("/tmp")) / "kerndock-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) fail_io("create", pattern);
  path_ = pattern;
  ++count;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  --count;
}

}  // namespace kerndock
