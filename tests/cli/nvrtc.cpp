// The real NVRTC, which needs no GPU. With one, what it made is run as well.

#include <algorithm>
#include <clocale>
#include <thread>

#include "base/library.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "compile/gpu/nvrtc.hpp"
#include "kerndock/interruption.hpp"
#include "support/checks.hpp"
#include "support/forks.hpp"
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
                                   "cuda_fp8.h",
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

TEST_CASE_FIXTURE(WithNvrtc, "tensor maps, barriers, textures and fp8 are as under nvcc") {
  write_plugin("p", table, R"cuda(
    #include <cuda.h>
    #include <cuda/barrier>
    #include <cuda_fp8.h>
    static_assert(sizeof(CUtensorMap) == 128);
    static_assert(alignof(CUtensorMap) == (CUDA_VERSION >= 13000 ? 128 : 64));
    static_assert(CUDA_VERSION / 1000 == __CUDACC_VER_MAJOR__ && sizeof(uint32_t) == 4);
    __global__ void other(const __grid_constant__ CUtensorMap map, CUtexObject image,
                          cuda::barrier<cuda::thread_scope_block>* barrier, __nv_fp8_e4m3* out) {
      barrier->arrive_and_wait();
      *out = __nv_fp8_e4m3(tex2D<float>(image, 0, 0) + map.opaque[0]);
    }
    __global__ void k(float* out) { *out = float(__nv_fp8_e4m3(3.1F)); })cuda");
  CHECK_MENTIONS(succeed("CUDACXX=none " + warm), "by NVRTC");
  CHECK_MENTIONS(succeed("KERNDOCK_NVRTC=none " + warm), "by nvcc");
  check_result("3");
}

TEST_CASE_FIXTURE(WithNvrtc, "C's small headers compile, and plain macros harm no stand-in") {
  check_compiles(R"cuda(
    #define T float
    #define a 1
    #define value 2
    #define Rank 3
    #define record 4
    #include <algorithm>
    #include <cfloat>
    #include <cinttypes>
    #include <cstddef>
    #include <initializer_list>
    #include <iso646.h>
    #include <new>
    #include <stdbool.h>
    static_assert(FLT_MAX_EXP == 128 and sizeof(uint_least16_t) == 2 and sizeof(PRIu64) == 4);
    __global__ void k(T* out) {
      int sum = offsetof(int2, y);
      for (int each : std::initializer_list<int>{a, value}) sum += each;
      new (out) T(std::clamp(sum, Rank, UINT8_C(200)));
    })cuda",
                 "7");
}

TEST_CASE_FIXTURE(WithNvrtc,
                  "files with a byte order mark, or old line ends, read as clean ones do") {
  const std::string mark = "\xEF\xBB\xBF";
  write("p/a/one.h", "#pragma once\n#include \"same.h\"\nconstexpr int one = 1;");
  write("p/a/same.h", mark + "constexpr int ten = 10;");
  write("p/same.h", "#include <a/one.h>\n// A comment.\r#define HUNDRED 100\r");
  check_compiles(mark +
                     "#include \"a/one.h\"\n#include \"same.h\"\n"
                     "static_assert(one + ten + HUNDRED == 111);\n"
                     "__global__ void k(float* out) { *out = one + ten + HUNDRED; }",
                 "111");
  write("p/a/same.h", mark + "\nconstexpr int ten = oops;");
  CHECK_MENTIONS(kerndock("CUDACXX=none " + warm).err, "p/a/same.h(2): error", "oops");
}

TEST_CASE_FIXTURE(WithNvrtc,
                  "nvcc's code is made again for a header in CPATH, or a flag in a variable") {
  write_plugin("p", table,
               "#include <v.h>\nstatic_assert(V == 1, \"edited\");\n"
               "#ifdef MORE\n#error appended\n#endif\n__global__ void k(float* out) {}");
  write("shared/v.h", "#define V 1");
  CHECK_MENTIONS(succeed("CPATH=shared " + warm), "by nvcc");
  CHECK_FALSE(contains(kerndock("CPATH=shared KERNDOCK_LOG=info " + warm).err, "compiling"));
  CHECK_MENTIONS(kerndock("CPATH=shared NVCC_APPEND_FLAGS=-DMORE " + warm).err, "appended");
  write("shared/v.h", "#define V 2");
  CHECK_MENTIONS(kerndock("CPATH=shared " + warm).err, "edited");
}

TEST_CASE_FIXTURE(WithNvrtc, "nvcc uses the chosen C++ compiler, or says that it couldn't") {
  const auto script = [&](const std::string& name, const std::string& body) {
    write(name, "#!/bin/sh\n" + body);
    fs::permissions(*this / name, fs::perms::owner_all);
  };
  for (const char* choice : {"NVCC_CCBIN", "CUDAHOSTCXX"}) ::unsetenv(choice);
  script("mine", "exec g++ -DCHOSEN=1 \"$@\"");
  script("theirs", "exec g++ -DCHOSEN=2 \"$@\"");
  script("too-new", "case \"$*\" in *__NVCC__*) exit 1;; esac\nexec g++ \"$@\"");
  write_plugin(
      "p", std::string("[build]\ncpu = false\n") + table,
      "#if CHOSEN == 1\n#error chose mine\n#elif CHOSEN == 2\n#error chose theirs\n#endif\n"
      "__global__ void k(float* out) {}");
  const std::string build = "build p -o out --arch " KERNDOCK_ARCH;
  CHECK_MENTIONS(kerndock(build + " --cxx ./mine").err, "error chose mine");
  CHECK_MENTIONS(kerndock(build, {"env", "CXX=env ./mine"}).err, "error chose mine");
  CHECK_MENTIONS(kerndock("CUDAHOSTCXX=./theirs " + build + " --cxx ./mine").err,
                 "error chose theirs");
  const Result result = kerndock("CXX=./too-new " + build);
  CHECK(result.status == 0);
  CHECK_MENTIONS(result.err, "nvcc can't use ./too-new", "CUDAHOSTCXX");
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

compile::NvrtcOutput compile_something() {
  return compile::run_nvrtc(compile::find_nvrtc(99).value().library,
                            "__global__ void k(int* x) { *x = 1; }", image::Target{80}, {}, {});
}

int status_of_child_that_compiles() {
  const int status = status_of_child([] {
    set_interruption_check(nullptr);
    try {
      return compile_something().succeeded ? 0 : 1;
    } catch (const Error& error) {
      return contains(error.what(), "forked while another thread was compiling") ? 2 : 1;
    }
  });
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST_CASE("NVRTC can be interrupted midway, and a child that is forked then doesn't hang") {
  const Library nvrtc = Library::open(compile::find_nvrtc(99).value().library);
  if (nvrtc.find<void()>("nvrtcSetFlowCallback") == nullptr) {
    MESSAGE("skipped: this NVRTC is older than 12.8");
    return;
  }
  static int questions = 0;
  static int childs_status = 0;
  // The first question comes before NVRTC is entered.
  set_interruption_check([] {
    if (++questions == 2) {
      std::thread([] { childs_status = status_of_child_that_compiles(); }).join();
    }
    return questions >= 2;
  });
  // A new thread is due to ask at once.
  std::thread([] { CHECK_REFUSED(compile_something(), interrupted, "interrupted"); }).join();
  set_interruption_check(nullptr);
  CHECK(childs_status == 2);
  CHECK(compile_something().succeeded);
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
