#include "compile/toolchain.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/process.hpp"
#include "base/system.hpp"

namespace kerndock::compile {

fs::path require_program(const std::string& name) {
  if (const std::optional<fs::path> program = find_program(name)) return *program;
  fail(Code::build_failed, "can't find the program '{}'", name);
}

std::vector<fs::path> toolkit_folders() {
  std::vector<fs::path> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto toolkit = environment(variable)) folders.emplace_back(*toolkit);
  }
  if (const auto nvcc = find_program("nvcc")) folders.push_back(toolkit_of(*nvcc));
  folders.emplace_back("/usr/local/cuda");
  return folders;
}

std::optional<fs::path> find_nvcc() {
  if (const auto named = environment("CUDACXX")) {
    return *named == "none" ? std::nullopt : std::optional(require_program(*named));
  }
  for (const fs::path& toolkit : toolkit_folders()) {
    if (auto nvcc = find_program((toolkit / "bin/nvcc").native())) return nvcc;
  }
  return find_program("nvcc");
}

fs::path find_host_compiler() {
  if (const auto named = environment("CXX")) return require_program(*named);
  for (const char* name : {"g++", "c++", "clang++"}) {
    if (const std::optional<fs::path> compiler = find_program(name)) return *compiler;
  }
  fail(Code::build_failed, "can't find a C++ compiler; install g++, or name one in CXX");
}

fs::path toolkit_of(const fs::path& nvcc) {
  return fs::canonical(nvcc).parent_path().parent_path();
}

std::vector<image::Target> default_targets(const fs::path& nvcc) {
  const CommandResult listing = run_command({nvcc, "--list-gpu-code"}, "/");
  const std::vector<std::string_view> known = split(listing.output, '\n');
  std::vector<image::Target> targets;
  for (const int arch : {75, 80, 86, 89, 90, 100, 120}) {
    const image::Target target{arch};
    if (std::count(known.begin(), known.end(), target.name()) != 0) targets.push_back(target);
  }
  if (targets.empty()) {
    fail(Code::build_failed, "{} lists no architecture from sm_75 on:\n{}", nvcc.native(),
         listing.output);
  }
  return targets;
}

}  // namespace kerndock::compile
