#include "compile/toolchain.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/process.hpp"
#include "base/system.hpp"

namespace kerndock {

fs::path require_program(const std::string& name) {
  if (const std::optional<fs::path> program = find_program(name)) return *program;
  fail(Code::build_failed, "can't find the program '{}'", name);
}

std::optional<fs::path> find_nvcc() {
  if (const auto named = environment("CUDACXX")) return require_program(*named);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::optional<std::string> toolkit = environment(variable);
    if (auto nvcc = toolkit ? find_program(*toolkit + "/bin/nvcc") : std::nullopt) return nvcc;
  }
  if (auto nvcc = find_program("nvcc")) return nvcc;
  return find_program("/usr/local/cuda/bin/nvcc");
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

std::vector<Target> default_targets(const fs::path& nvcc) {
  const Outcome listing = run_command({nvcc, "--list-gpu-code"}, "/");
  const std::vector<std::string_view> known = split(listing.output, '\n');
  std::vector<Target> targets;
  for (const int arch : {75, 80, 86, 89, 90, 100, 120}) {
    const Target target{arch};
    if (std::count(known.begin(), known.end(), target.name()) != 0) targets.push_back(target);
  }
  if (targets.empty()) {
    fail(Code::build_failed, "{} lists no architecture from sm_75 on:\n{}", nvcc.native(),
         listing.output);
  }
  return targets;
}

}  // namespace kerndock
