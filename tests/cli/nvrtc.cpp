// The real NVRTC, which needs no GPU. With one, what it made is run as well.

#include <algorithm>
#include <clocale>

#include "base/system.hpp"
#include "base/text.hpp"
#include "compile/gpu/nvrtc.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

constexpr const char* table =
    "[kernels.k]\nsource = 'k.cu'\nparams = ['out f32 out[1]']\ngrid = 1\nblock = 32\n";
const std::string warm = "cache warm p --arch " KERNDOCK_ARCH;

struct WithNvrtc : Sandbox {
  void check_result(const std::string& value) const {
    if (environment("KERNDOCK_DEVICE") == "cpu") return;
    const Result result = kerndock("KERNDOCK_LOG=info run k --plugins p");
    CHECK(result.out == "out = [" + value + "]\n");
    CHECK_FALSE(contains(result.err, "compiling"));
  }

  /// With no nvcc to fall back on.
  void check_compiles(const std::string& source, const std::string& value) const {
    write_plugin("p", table, source);
    const Result result = kerndock("CUDACXX=none " + warm);
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK_MESSAGE(!contains(kerndock("CUDACXX=none KERNDOCK_LOG=info " + warm).err, "compiling"),
                  source);
    check_result(value);
  }
};

TEST_CASE_FIXTURE(WithNvrtc,
                  "the toolkit's headers and the standard ones compile, in either order") {
  std::vector<std::string> headers{"cstdint",
                                   "type_traits",
                                   "limits",
                                   "cfloat",
                                   "climits",
                                   "cmath",
                                   "cstdio",
                                   "cassert",
                                   "algorithm",
                                   "utility",
                                   "array",
                                   "stdint.h",
                                   "cuda_runtime.h",
                                   "cuda_fp16.h",
                                   "cuda_bf16.h",
                                   "cooperative_groups.h",
                                   "cuda/std/limits",
                                   "cuda/std/cstdint",
                                   "cub/block/block_reduce.cuh"};
  for (int order = 0; order < 2; ++order) {
    check_compiles("#include <" + join(headers, ">\n#include <") + R"cuda(>
      static_assert(std::is_same_v<std::uint32_t, unsigned> && sizeof(std::int64_t) == 8 && sizeof(std::size_t) == 8);
      static_assert(std::numeric_limits<int>::max() == cuda::std::numeric_limits<int>::max() && INT32_MAX == INT_MAX);
      static_assert(std::numeric_limits<float>::max() == FLT_MAX && std::numeric_limits<double>::min() == DBL_MIN);
      __global__ void k(float* out) {
        std::array<float, 2> parts{std::sqrt(4.0F), __half2float(__float2half(0.5F))};
        const float mine = std::max(parts[0], std::move(parts[1])) * cooperative_groups::this_thread_block().thread_rank();
        const float sum = cub::BlockReduce<float, 32>().Sum(mine);
        if (threadIdx.x == 0) *out = sum + __bfloat162float(__float2bfloat16(1));
      })cuda",
                   "993");
    std::reverse(headers.begin(), headers.end());
  }
}

TEST_CASE_FIXTURE(WithNvrtc, "each stand-in for a standard header compiles alone") {
  for (const fs::path& header : list_folder(KERNDOCK_SOURCE_FOLDER "/sdk/include/kerndock/nvrtc")) {
    if (header.extension() == ".md" || header.stem() == "prelude") continue;
    const compile::NvrtcFiles nvrtc = compile::find_nvrtc(99).value();
    std::vector<std::string> options{"-I" + header.parent_path().native()};
    for (const fs::path& folder : nvrtc.include_folders) options.push_back("-I" + folder.native());
    const compile::NvrtcOutput output = compile::run_nvrtc(
        nvrtc.library, text("#include <prelude.h>\n#include <{}>", header.filename().native()),
        image::Target{80}, options, {});
    CHECK_MESSAGE((output.succeeded && output.log.empty()), header.native(), output.log);
  }
  check_compiles(
      "__global__ void k(float* out) { constexpr float most = INFINITY; uint n = INT_MAX; *out = n "
      "> 0 ? fminf(most, (int)M_PI) "
      ": NAN; }",
      "3");
}

TEST_CASE_FIXTURE(WithNvrtc,
                  "what a header needs of the CUDA runtime is there, though the file hides it") {
  write("p/hidden.h",
        "__device__ float fetch(cudaTextureObject_t t) { return tex1Dfetch<float>(t, 0); }");
  check_compiles("#include \"hidden.h\"\n__global__ void k(float* out) { *out = 8; }", "8");
}

TEST_CASE_FIXTURE(WithNvrtc, "a file with host code goes to nvcc, or else the error says so") {
  write_plugin("p", table,
               "#include <vector>\n__global__ void k(float* out) { *out = 5; }\nint main() { "
               "k<<<1, 1>>>(nullptr); }");
  CHECK_MENTIONS(kerndock("CUDACXX=none " + warm).err, "NVRTC takes no host code", "needs nvcc");
  CHECK_MENTIONS(succeed(warm), "by nvcc");
  check_result("5");
  write("p/k.cu", read("p/k.cu") + "\n__global__ void wrong() { oops(); }");
  CHECK_MENTIONS(kerndock(warm).err, "k.cu(4): error", "oops");
}

TEST_CASE_FIXTURE(WithNvrtc, "NVRTC compiles every kind of entry, and says which it can't find") {
  const std::string listing =
      succeed("cache warm " KERNDOCK_SOURCE_FOLDER "/tests/plugins --arch " KERNDOCK_ARCH);
  for (const char* file : {"entries.cu", "globals.cu", "intrinsics.cu", "probe.cu", "gpu.cu"}) {
    CHECK_MENTIONS(listing, text("{}: {} code, by NVRTC", file, KERNDOCK_ARCH));
  }
  write_plugin("p", table, "template <int N> __global__ void k(float* out) {}");
  CHECK_MENTIONS(kerndock(warm).err, "plugin.toml:3: k: no one function 'k'");
}

TEST_CASE_FIXTURE(WithNvrtc,
                  "another NVRTC recompiles, with its own builtins; a warm cache loads none") {
  check_compiles("__global__ void k(float* out) { *out = 6; }", "6");
  CHECK_FALSE(contains(kerndock("LD_DEBUG=files " + warm).err, "libnvrtc"));

  const fs::path library = compile::find_nvrtc(99).value().library;
  make_folder(*this / "lib");
  for (const fs::path& file : list_folder(library.parent_path())) {
    const bool is_builtins = file.filename().native().starts_with("libnvrtc-builtins.so.");
    if (file == library || is_builtins) fs::copy_file(file, *this / "lib" / file.filename());
  }
  const Result result = kerndock(text("CUDACXX=none LD_DEBUG=files KERNDOCK_NVRTC=lib/{} {}",
                                      library.filename().native(), warm));
  CHECK_MENTIONS(result.out, "holds 2 items");
  CHECK_MENTIONS(result.err,
                 "calling init: " + fs::canonical(*this / "lib").native() + "/libnvrtc-builtins");
  CHECK_FALSE(contains(result.err, library.parent_path().native() + "/libnvrtc-builtins"));
}

TEST_CASE_FIXTURE(WithNvrtc, "paths with spaces and accents work, with line information") {
  write("dossier d'été/plugin.toml", "plugin.name = 'p'\nbuild.flags = ['-lineinfo']\n" +
                                         replace_all(table, "k.cu", "nöyau 1.cu"));
  write("dossier d'été/nöyau 1.cu",
        "__global__ void k(float* out) { volatile float a[9]; a[threadIdx.x % 9] = 7; *out = "
        "a[threadIdx.x % 9]; }");
  const Result result = run({"CUDACXX=none", KERNDOCK_CLI, "inspect", "dossier d'été"});
  CHECK_MENTIONS(result.out + result.err, "yau 1.cu:1");  // ptxas garbles what comes before.
  CHECK(run({KERNDOCK_CLI, "run", "k", "--plugins", "dossier d'été"}).out == "out = [7]\n");
}

TEST_CASE_FIXTURE(Sandbox, "under a decimal-comma locale, constants keep their fractions") {
  write("charmap", "<code_set_name> TINY\nCHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n");
  write("definition",
        "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
  std::ignore = run({"localedef", "-c", "-f", "./charmap", "-i", "./definition", "./comma"});
  setenv("LOCPATH", (*this / "").c_str(), 1);
  REQUIRE(std::setlocale(LC_NUMERIC, "comma") != nullptr);

  const compile::NvrtcOutput output = compile::run_nvrtc(
      compile::find_nvrtc(99).value().library, "__global__ void k(double* out) { *out = 1.5; }",
      image::Target{80}, {}, {});
  CHECK(std::string(std::localeconv()->decimal_point) == ",");
  std::setlocale(LC_NUMERIC, "C");
  unsetenv("LOCPATH");
  CHECK((contains(output.ptx, "4609434218613702656") || contains(output.ptx, "3FF8000000000000")));
}

TEST_CASE("for a GPU that is newer than NVRTC there is PTX") {
  const compile::NvrtcOutput output =
      compile::run_nvrtc(compile::find_nvrtc(99).value().library, "__global__ void k() {}",
                         image::Target{990}, {}, {});
  CHECK((output.succeeded && output.cubin.empty() && output.target.arch < 990));
  CHECK_MENTIONS(output.ptx, ".target " + output.target.name());
}

}  // namespace
}  // namespace kerndock::test
