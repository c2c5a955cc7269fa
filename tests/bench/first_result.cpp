// The time from a live context to a kernel's first result. Every sample is a process of its own, as
// a first result is: this program runs itself, with the name of one way to get there.

#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdlib>
#include <optional>

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
#include "bench/workload.hpp"

namespace kerndock::bench {
namespace {

#define NVRTC(name, ...)                                                                        \
  if (reinterpret_cast<decltype(&(name))>(dlsym(library, #name))(__VA_ARGS__) != NVRTC_SUCCESS) \
  throw std::runtime_error(#name)

std::string compile_by_hand(bool minimal) {
  void* library = dlopen(KERNDOCK_NVRTC, RTLD_NOW);
  const std::string source = contents_of(KERNDOCK_SOURCE_PLUGIN "/saxpy.cu");
  const std::array options{"-arch=" KERNDOCK_ARCH, "--minimal"};
  nvrtcProgram program = nullptr;
  std::size_t size = 0;
  NVRTC(nvrtcCreateProgram, &program, source.c_str(), "saxpy.cu", 0, nullptr, nullptr);
  NVRTC(nvrtcCompileProgram, program, minimal ? 2 : 1, options.data());
  NVRTC(nvrtcGetCUBINSize, program, &size);
  std::string cubin(size, '\0');
  NVRTC(nvrtcGetCUBIN, program, cubin.data());
  NVRTC(nvrtcDestroyProgram, &program);
  return cubin;
}

/// In milliseconds.
double sample(const std::string& way, const std::filesystem::path& cache) {
  enter_context();
  if (way == "cold") std::filesystem::remove_all(cache);
  Workload w(
      Runtime({.device = "cuda", .plugin_paths = {KERNDOCK_SOURCE_PLUGIN}, .cache_folder = cache}),
      1024);
  std::optional<RawSaxpy> raw;
  std::vector<float> out(1024);
  const double time = microseconds([&] {
    if (way == "cubin" || way == "nvrtc" || way == "minimal") {
      raw.emplace(way == "cubin" ? contents_of(KERNDOCK_RAW_SAXPY)
                                 : compile_by_hand(way == "minimal"));
      (*raw)(w.native(), 2.0F, address_of(w.x), address_of(w.y), address_of(w.out), 1024);
    } else {
      w.stream.dispatch(way == "built" ? "blas.saxpy" : "saxpy_source.source", 2.0F, w.x, w.y,
                        w.out);
    }
    w.stream.download(w.out, out);
  });
  if (way == "warm" && contents_of("/proc/self/maps").find("libnvrtc") != std::string::npos) {
    throw std::runtime_error("NVRTC was loaded, though the cache was warm");
  }
  return time / 1000;
}

void compare_ways(const std::filesystem::path& cache) {
  setenv("BENCH_PROGRAM", std::filesystem::canonical("/proc/self/exe").c_str(), 1);
  setenv("BENCH_CACHE", cache.c_str(), 1);
  // NVRTC has a cache of its own, which would make both sides warm.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const auto in_new_process = [](const std::string& way) {
    return [command = "\"$BENCH_PROGRAM\" " + way + " \"$BENCH_CACHE\""] {
      FILE* child = popen(command.c_str(), "r");
      double time = 0;
      const bool read = std::fscanf(child, "%lf", &time) == 1;
      if (pclose(child) != 0 || !read) throw std::runtime_error(command + " failed");
      return time;
    };
  };
  compare("From a live context to the first result, compiling", "ms", 15,
          {{"bare NVRTC and driver calls", in_new_process("nvrtc")},
           {"the same with --minimal, which Kerndock tries first", in_new_process("minimal")},
           {"a source plugin, with a cold cache", in_new_process("cold")}});
  compare("From a live context to the first result, compiled before", "ms", 9,
          {{"driver calls, on a cubin in a file", in_new_process("cubin")},
           {"a built plugin", in_new_process("built")},
           {"a source plugin, with a warm cache and no NVRTC", in_new_process("warm")}});
}

}  // namespace
}  // namespace kerndock::bench

int main(int count, char** words) {
  using namespace kerndock::bench;
  if (count == 3) return std::printf("%f\n", sample(words[1], words[2])) > 0 ? 0 : 1;
  const auto cache =
      std::filesystem::temp_directory_path() / ("kerndock-bench-" + std::to_string(getpid()));
  compare_ways(cache);
  std::filesystem::remove_all(cache);
}
