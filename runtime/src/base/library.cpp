#include "base/library.hpp"

#define BOOST_DLL_USE_STD_FS
#include <dlfcn.h>

#include <atomic>
#include <boost/dll/shared_library.hpp>
#include <utility>

#include "base/fail.hpp"
#include "base/file.hpp"

namespace kerndock {
namespace {

/// A path to an open file that this process has never used before. The loader takes a path that it
/// knows for the same library, and descriptors are reused, so a serial number is spelled into it.
std::string unique_path(const Descriptor& file) {
  static std::atomic<std::uint64_t> serial{1};
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = serial++; bits != 0; bits /= 2) path += bits % 2 == 0 ? "./" : "../fd/";
  return path + std::to_string(file.number());
}

}  // namespace

Library::Library(std::shared_ptr<boost::dll::shared_library> library)
    : library_(std::move(library)) {}

Library Library::open(const std::string& name) {
  namespace mode = boost::dll::load_mode;
  auto library = std::make_shared<boost::dll::shared_library>();
  std::error_code error;
  library->load(name, error, mode::rtld_now | mode::rtld_local | mode::search_system_folders);
  if (error) {
    const char* message = ::dlerror();
    fail(Code::bad_plugin, "{}", message != nullptr ? message : error.message());
  }
  return Library(std::move(library));
}

Library Library::open_copy(const InputFile& copy) {
  const std::string path = unique_path(copy.descriptor());
  try {
    return open(path);
  } catch (const Error& error) {
    fail(error.code(), "{}", replace_all(error.what(), path, copy.path().native()));
  }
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

void* Library::address_of(const char* name) const { return ::dlsym(library_->native(), name); }

}  // namespace kerndock
