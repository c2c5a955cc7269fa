#include "base/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "base/fork.hpp"

namespace kerndock {
namespace {

/// A path to a descriptor of ours, which a debugger can open too, and which this process has never
/// used before. The loader takes a path that it knows for the same library, and descriptors are
/// reused, so a serial number is spelled into it.
std::string unique_path(const Descriptor& file) {
  static constinit std::atomic<std::uint64_t> serial{1};
  std::error_code error;
  std::string path = fs::canonical("/proc/self", error) / "fd/";
  if (error) fail(Code::io, "loading a plugin needs /proc: {}", error.message());
  for (std::uint64_t bits = serial++; bits != 0; bits /= 2) path += bits % 2 == 0 ? "./" : "../fd/";
  return path + std::to_string(file.number());
}

Descriptor duplicate(const InputFile& file) {
  Descriptor made(::fcntl(file.descriptor().number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (made.number() < 0) fail_io("load", file.path());
  return made;
}

/// A library with the descriptor that its path names, which a debugger opens when it attaches.
/// Were that closed, it could come to be a pipe, and the debugger would hang.
struct OpenCopy {
  static inline constinit std::atomic<rlim_t> count{0};

  explicit OpenCopy(const InputFile& copy) : descriptor(duplicate(copy)) { ++count; }
  OpenCopy(const OpenCopy&) = delete;
  OpenCopy& operator=(const OpenCopy&) = delete;
  ~OpenCopy() { --count; }

  /// They take at most an eighth of the host's descriptors.
  static bool has_room() {
    rlimit limit{};
    return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && count < limit.rlim_cur / 8;
  }

  Descriptor descriptor;
  std::shared_ptr<void> handle;
};

/// The descriptor through which all further copies load, in turn. In between it is an empty file.
struct SharedDescriptor {
  void point_at(const InputFile& file) const {
    ::dup3(file.descriptor().number(), descriptor.number(), O_CLOEXEC);
  }

  /// A library's constructors may load another.
  std::recursive_mutex mutex;
  InputFile empty = InputFile::in_memory("", "kerndock");
  Descriptor descriptor = duplicate(empty);
};

Library open_through(const Descriptor& descriptor, const fs::path& shown) {
  const std::string path = unique_path(descriptor);
  try {
    return Library::open(path);
  } catch (const Error& error) {
    fail(error.code(), "{}", replace_all(error.what(), path, shown.native()));
  }
}

std::vector<fs::path> folders_of_loader() {
  const std::shared_ptr<void> program(::dlopen(nullptr, RTLD_LAZY), ::dlclose);
  Dl_serinfo size{};
  if (::dlinfo(program.get(), RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
  if (::dlinfo(program.get(), RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<fs::path> folders;
  for (const Dl_serpath& folder : std::span(&room[0].dls_serpath[0], size.dls_cnt)) {
    folders.emplace_back(folder.dls_name);
  }
  return folders;
}

}  // namespace

Library::Library(std::shared_ptr<void> handle) : handle_(std::move(handle)) {}

Library Library::open(const std::string& name) {
  // One that was linked with -ffast-math has the thread flush to zero from then on.
  const DefaultFloatMode mode;
  void* handle = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(Code::bad_plugin, "{}", ::dlerror());
  return Library({handle, ::dlclose});
}

Library Library::open_copy(const InputFile& copy) {
  if (OpenCopy::has_room()) {
    const auto opened = std::make_shared<OpenCopy>(copy);
    opened->handle = open_through(opened->descriptor, copy.path()).handle_;
    return Library({opened, opened->handle.get()});
  }
  auto& shared = of_this_process<SharedDescriptor>();
  const std::lock_guard lock(shared.mutex);
  shared.point_at(copy);
  Library library = open_through(shared.descriptor, copy.path());
  shared.point_at(shared.empty);
  return library;
}

bool Library::exists(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_file(name);
  const auto has_it = [&](const fs::path& folder) { return is_file(folder / name); };
  return std::ranges::any_of(folders_of_loader(), has_it) || find_system_library(name);
}

std::optional<std::string> find_system_library(const std::string& name) {
  constexpr const char* index = "/etc/ld.so.cache";
  // Whatever its version, it holds each path as a C string.
  const std::string paths = is_file(index) ? read_file(index) : "";
  const std::size_t at = paths.find("/" + name + '\0');
  if (at == std::string::npos) return std::nullopt;
  const std::string path = &paths[paths.rfind('\0', at) + 1];
  return is_file(path) ? std::optional(path) : std::nullopt;
}

void* Library::address_of(const char* name) const { return ::dlsym(handle_.get(), name); }

}  // namespace kerndock
