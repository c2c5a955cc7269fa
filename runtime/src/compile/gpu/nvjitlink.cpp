#include "compile/gpu/nvjitlink.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/c_locale.hpp"
#include "base/fail.hpp"
#include "base/interruption.hpp"
#include "base/library.hpp"
#include "compile/gpu/assembler_flags.hpp"
#include "compile/gpu/nvrtc.hpp"

namespace kerndock::compile {
namespace {

/// It stays open until the process ends, as NVRTC does.
const Library& open_nvjitlink(const fs::path& path) {
  static std::mutex mutex;
  static auto& open = *std::make_unique<std::map<fs::path, Library>>().release();
  const std::lock_guard lock(mutex);
  try {
    if (!open.contains(path)) open.emplace(path, Library::open(path));
  } catch (const Error& error) {
    fail(Code::build_failed, "can't load nvJitLink: {}", error.what());
  }
  return open.at(path);
}

/// One link. The library's functions are declared here, so that a build with no toolkit can use it.
class JitLink {
 public:
  static constexpr int ptx_input = 2;
  static constexpr int archive_input = 6;

  JitLink(const Library& library, const std::vector<std::string>& options) : library_(library) {
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const std::string& option : options) words.push_back(option.c_str());
    if (!succeeds("Create", &handle_, static_cast<std::uint32_t>(words.size()), words.data())) {
      if (handle_ != nullptr) destroy();
      fail(Code::build_failed, "nvJitLink refuses its options: {}", join(options, " "));
    }
  }
  JitLink(const JitLink&) = delete;
  JitLink& operator=(const JitLink&) = delete;
  ~JitLink() { destroy(); }

  template <class... Arguments>
  [[nodiscard]] bool run(const std::string& step, Arguments... arguments) const {
    return succeeds(step, handle_, arguments...);
  }

  /// Fetches the `LinkedCubin`, the `ErrorLog` or the `InfoLog`.
  [[nodiscard]] std::string fetch(const std::string& what) const {
    std::size_t size = 0;
    if (!run("Get" + what + "Size", &size) || size == 0) return "";
    std::string bytes(size + 1, '\0');
    if (!run("Get" + what, bytes.data())) return "";
    bytes.resize(what == "LinkedCubin" ? size : bytes.find('\0'));
    return bytes;
  }

 private:
  struct Handle;

  template <class... Arguments>
  [[nodiscard]] bool succeeds(const std::string& name, Arguments... arguments) const {
    auto* function = library_.find<int(Arguments...)>(("nvJitLink" + name).c_str());
    if (function == nullptr) fail(Code::build_failed, "this nvJitLink has no nvJitLink{}", name);
    return function(arguments...) == 0;
  }

  void destroy() {
    if (auto* function = library_.find<int(Handle**)>("nvJitLinkDestroy")) function(&handle_);
  }

  const Library& library_;
  Handle* handle_ = nullptr;
};

std::vector<std::string> nvjitlink_options(image::Target target,
                                           std::span<const std::string> flags) {
  std::vector<std::string> options{"-arch=" + target.name()};
  for (const std::string& flag : assembler_flags(flags)) {
    const bool is_its_own =
        flag == "-g" || flag == "-lineinfo" || flag.starts_with("-maxrregcount=");
    if (flag != "-optf") options.push_back(is_its_own ? flag : "-Xptxas=" + flag);
  }
  return options;
}

}  // namespace

LinkerOutput run_nvjitlink(const fs::path& library, std::span<const LinkerInput> inputs,
                           const fs::path& archive, image::Target target,
                           std::span<const std::string> flags) {
  const NvrtcUse use;
  const CLocale locale;
  const JitLink link(open_nvjitlink(library), nvjitlink_options(target, flags));
  bool is_well = true;
  for (const LinkerInput& input : inputs) {
    check_interruption();
    is_well = is_well && link.run("AddData", JitLink::ptx_input, input.ptx.c_str(),
                                  input.ptx.size() + 1, input.name.c_str());
  }
  is_well = is_well &&
            (archive.empty() || link.run("AddFile", JitLink::archive_input, archive.c_str())) &&
            link.run("Complete");
  return {is_well ? link.fetch("LinkedCubin") : "",
          std::string(trim(link.fetch("ErrorLog") + link.fetch("InfoLog")))};
}

}  // namespace kerndock::compile
