#include "compile/gpu/nvrtc.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "base/c_locale.hpp"
#include "base/fail.hpp"
#include "base/library.hpp"
#include "base/system.hpp"
#include "compile/toolchain.hpp"

namespace kerndock::compile {
namespace {

std::vector<fs::path> library_folders() {
  std::vector<fs::path> folders;
  const std::string search_path = environment("LD_LIBRARY_PATH").value_or("");
  for (const std::string_view folder : split(search_path, ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  for (const fs::path& toolkit : toolkit_folders()) {
    folders.insert(folders.end(), {toolkit / "lib64", toolkit / "lib"});
  }
  return folders;
}

std::optional<fs::path> find_library(int driver_major) {
  if (const std::optional<std::string> named = environment("KERNDOCK_NVRTC")) {
    if (is_file(*named)) return *named;
    fail(Code::bad_config, "KERNDOCK_NVRTC is '{}', which is not a file", *named);
  }
  const std::vector<fs::path> folders = library_folders();
  std::vector<int> majors{14, 13, 12};
  std::stable_partition(majors.begin(), majors.end(),
                        [&](int major) { return major <= driver_major; });
  for (const int major : majors) {
    const std::string name = text("libnvrtc.so.{}", major);
    for (const fs::path& folder : folders) {
      if (is_file(folder / name)) return folder / name;
    }
    if (std::optional<fs::path> installed = find_system_library(name)) return installed;
  }
  return std::nullopt;
}

std::vector<fs::path> find_headers(const fs::path& library) {
  const fs::path prefix = library.parent_path().parent_path();
  // Beside it; where Python's packages and Debian's put them; or with the toolkit.
  std::vector<fs::path> candidates{prefix / "include",
                                   prefix.parent_path() / "cuda_runtime/include",
                                   prefix.parent_path() / "include"};
  for (const fs::path& toolkit : toolkit_folders()) candidates.push_back(toolkit / "include");
  for (const fs::path& folder : candidates) {
    if (!is_file(folder / "cuda_fp16.h")) continue;
    std::vector<fs::path> folders{folder};
    for (const fs::path& cccl : {folder / "cccl", prefix.parent_path() / "cuda_cccl/include"}) {
      if (is_folder(cccl)) folders.push_back(cccl);
    }
    return folders;
  }
  return {};
}

struct Program;

/// The functions that are used, declared here so that a build with no toolkit can use NVRTC too.
/// Each returns 0 on success.
class Nvrtc {
 public:
  explicit Nvrtc(const fs::path& path)
      : builtins_(open_builtins(path)), library_(Library::open(path)) {}

  template <class... Arguments>
  [[nodiscard]] int try_call(const char* name, Arguments... arguments) const {
    auto* function = library_.find<int(Arguments...)>(name);
    if (function == nullptr) fail(Code::build_failed, "this NVRTC has no {}", name);
    return function(arguments...);
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int result = try_call(name, arguments...)) {
      fail(Code::build_failed, "{} failed with NVRTC's error {}", name, result);
    }
  }

  /// Fetches a program's `PTX`, `CUBIN` or `ProgramLog`.
  [[nodiscard]] std::string fetch(Program* program, const std::string& what) const {
    std::size_t size = 0;
    call(("nvrtcGet" + what + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    if (size != 0) call(("nvrtcGet" + what).c_str(), program, bytes.data());
    if (what != "CUBIN" && size != 0) bytes.pop_back();
    return bytes;
  }

  [[nodiscard]] std::vector<int> archs() const {
    int count = 0;
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> archs(count);
    call("nvrtcGetSupportedArchs", archs.data());
    return archs;
  }

 private:
  /// NVRTC asks the loader for these by name alone, which fails where its folder isn't on the path.
  static std::vector<Library> open_builtins(const fs::path& path) {
    std::vector<Library> builtins;
    for (const fs::path& file : list_folder(path.parent_path())) {
      if (file.filename().native().starts_with("libnvrtc-builtins.so.")) {
        builtins.push_back(Library::open(file));
      }
    }
    return builtins;
  }

  std::vector<Library> builtins_;
  Library library_;
};

/// It stays open until the process ends: it is slow to load, and doesn't unload cleanly.
const Nvrtc& open_nvrtc(const fs::path& path) {
  static std::mutex mutex;
  static auto& open = *std::make_unique<std::map<fs::path, Nvrtc>>().release();
  const std::lock_guard lock(mutex);
  try {
    return open.try_emplace(path, path).first->second;
  } catch (const Error& error) {
    fail(Code::build_failed, "can't load NVRTC: {}", error.what());
  }
}

}  // namespace

std::optional<NvrtcFiles> find_nvrtc(int driver_major) {
  const std::optional<fs::path> found = find_library(driver_major);
  if (!found) return std::nullopt;
  const fs::path library = fs::canonical(*found);
  return NvrtcFiles{library, find_headers(library)};
}

NvrtcOutput run_nvrtc(const fs::path& library, const std::string& source, image::Target target,
                      std::vector<std::string> options,
                      const std::vector<std::string>& expressions) {
  const Nvrtc& nvrtc = open_nvrtc(library);
  NvrtcOutput output;
  output.target = target;
  const std::vector<int> archs = nvrtc.archs();
  const auto later = std::upper_bound(archs.begin(), archs.end(), target.arch);
  const bool is_known = later == archs.begin() || *(later - 1) == target.arch;
  if (!is_known) output.target = image::Target{*(later - 1)};
  options.push_back(
      replace_all(output.target.name(), "sm_", is_known ? "-arch=sm_" : "-arch=compute_"));

  const CLocale locale;
  Program* created = nullptr;
  nvrtc.call("nvrtcCreateProgram", &created, source.c_str(), "glue.cu", 0, nullptr, nullptr);
  const auto destroy = [&](Program* program) {
    std::ignore = nvrtc.try_call("nvrtcDestroyProgram", &program);
  };
  const std::unique_ptr<Program, decltype(destroy)> program(created, destroy);
  for (const std::string& expression : expressions) {
    nvrtc.call("nvrtcAddNameExpression", created, expression.c_str());
  }
  std::vector<const char*> words(options.size());
  std::transform(options.begin(), options.end(), words.begin(),
                 [](auto& word) { return word.c_str(); });
  output.succeeded = nvrtc.try_call("nvrtcCompileProgram", created, static_cast<int>(words.size()),
                                    words.data()) == 0;
  output.log = trim(nvrtc.fetch(created, "ProgramLog"));
  if (!output.succeeded) return output;

  output.ptx = nvrtc.fetch(created, "PTX");
  output.cubin = nvrtc.fetch(created, "CUBIN");
  for (const std::string& expression : expressions) {
    const char* name = nullptr;
    nvrtc.call("nvrtcGetLoweredName", created, expression.c_str(), &name);
    output.names.emplace_back(name);
  }
  return output;
}

}  // namespace kerndock::compile
