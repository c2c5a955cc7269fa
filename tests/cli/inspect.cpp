// `kerndock inspect`, held against what ptxas says.

#include <nlohmann/json.hpp>

#include "base/system.hpp"
#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

using Json = nlohmann::json;

constexpr const char* source = R"cuda(__constant__ float w[9];
  extern "C" __global__ void tiled(const float* x, char c, double d) {
    __shared__ float s[300]; s[threadIdx.x] = x[c]; __syncthreads(); *(float*)x = s[c] * w[c] + d;
  }
  namespace ns { __global__ void indexed(float* x, int i) {
    float a[64]; for (int k = 0; k < 64; ++k) a[k * i % 64] = x[k];
    *x = a[i];
  } }
  __global__ void __maxnreg__(32) crowded(float* x, int n) {
    float a[60];
    _Pragma("unroll") for (int k = 0; k < 60; ++k) a[k] = x[k * n];
    for (int j = 0; j < n; ++j) { _Pragma("unroll") for (int k = 0; k < 60; ++k) a[k] = a[k] * a[(k + 7) % 60] + j; }
    _Pragma("unroll") for (int k = 0; k < 60; ++k) x[k * n] = a[k];
  }
  __global__ void dynamic(float* x) { extern __shared__ float s[]; s[threadIdx.x] = 1; __syncthreads(); *x = s[3]; }
  struct Big { char bytes[5000]; };
  __global__ void big(Big big, int* out) { *out = big.bytes[*out]; })cuda";

/// The number before `label` in what ptxas said about `entry`, or 0.
std::int64_t ptxas_figure(std::string_view log, const std::string& entry, std::string_view label) {
  log.remove_prefix(log.find("Compiling entry function '" + entry + "'"));
  log = log.substr(0, log.find("Compiling entry", 1));
  const std::size_t end = log.find(label);
  if (end == std::string_view::npos) return 0;
  return parse_integer(split(log.substr(0, end), ' ').back()).value();
}

struct Inspected : Sandbox {
  /// Returns what ptxas said.
  std::string nvcc(std::vector<std::string> options) const {
    write("k.cu", source);
    options.insert(options.begin(), {KERNDOCK_NVCC, "k.cu", "-Xptxas", "-v"});
    const Result result = run(options);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    return result.out + result.err;
  }

  [[nodiscard]] Json kernels(const std::string& subject) const {
    return Json::parse(succeed("inspect --json " + subject))["kernels"];
  }

  static Json named(const Json& kernels, std::string_view name) {
    for (const Json& kernel : kernels) {
      if (kernel["name"].get<std::string>().starts_with(name)) return kernel;
    }
    FAIL("no kernel called ", std::string(name));
    return {};
  }

  static void check_figures(const Json& kernels, const std::string& log, const std::string& arch) {
    int checked = 0;
    for (const Json& kernel : kernels) {
      if (kernel["arch"] != arch) continue;
      ++checked;
      const auto said = [&](const char* label) {
        return ptxas_figure(log, kernel["entry"], label);
      };
      CHECK(kernel["registers"] == said(" registers"));
      CHECK(kernel["shared_bytes"] == said(" bytes smem"));
      CHECK(kernel["local_bytes"] == said(" bytes stack frame"));
      CHECK(kernel["spill_store_bytes"] == said(" bytes spill stores"));
      CHECK(kernel["spill_load_bytes"] == said(" bytes spill loads"));
      // It doesn't print this for every architecture.
      if (said(" bytes cmem[0]") != 0) CHECK(kernel["constant_bytes"] == said(" bytes cmem[0]"));
    }
    CHECK(checked == 5);
  }
};

TEST_CASE_FIXTURE(Inspected, "a cubin's figures equal ptxas's, on every architecture") {
  const std::string known = run({KERNDOCK_NVCC, "--list-gpu-code"}).out;
  for (const std::string arch :
       {"sm_75", "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_120"}) {
    if (!contains(known, arch.substr(0, arch.find('a')))) continue;
    CAPTURE(arch);
    const std::string log = nvcc({"-cubin", "-arch=" + arch, "-o", "k.cubin"});
    const Json found = kernels("k.cubin");
    check_figures(found, log, arch);
    if (!arch.starts_with("sm_1")) CHECK(named(found, "crowded")["spill_store_bytes"] > 0);
    CHECK(named(found, "tiled")["params"].dump() ==
          R"([{"offset":0,"size":8},{"offset":8,"size":1},{"offset":16,"size":8}])");
    CHECK(named(found, "big")["params"].dump() ==
          R"([{"offset":0,"size":5000},{"offset":5000,"size":8}])");
  }
}

TEST_CASE_FIXTURE(Inspected,
                  "fatbins, compressed either way or not, and PTX give the same figures") {
  for (const char* how : {"--no-compress", "--compress-mode=speed", "--compress-mode=size"}) {
    if (!contains(run({KERNDOCK_NVCC, "--help"}).out, split(how, '=').front())) continue;
    const std::string log =
        nvcc({"-fatbin", "-arch=sm_80", how, "-Xfatbin", "-compress-all", "-o", "k.fatbin"});
    check_figures(kernels("k.fatbin"), log, "sm_80");
    CHECK(kernels("k.fatbin").size() == 10);
    CHECK_MENTIONS(succeed("inspect k.fatbin --extract parts"), "36 bytes of __constant__");
    check_figures(kernels("parts/k.sm_80.cubin"), log, "sm_80");
    check_figures(kernels("parts/k.sm_80.ptx"), log, "sm_80");
    CHECK(succeed("inspect k.fatbin --ptx") == read("parts/k.sm_80.ptx"));
  }
  const std::string whole = read("k.fatbin");
  write("cut.fatbin", whole.substr(0, whole.size() / 2));
  CHECK_MENTIONS(kerndock("inspect cut.fatbin").err, "cut.fatbin: it is cut short");
  write("bad.fatbin", whole.substr(0, 100) + std::string(50, 'x') + whole.substr(150));
  CHECK(kerndock("inspect bad.fatbin").status == 1);
}

TEST_CASE_FIXTURE(Inspected, "local memory and spills are pointed out, with their lines") {
  nvcc({"-cubin", "-arch=sm_80", "-o", "plain.cubin"});
  CHECK_MENTIONS(succeed("inspect plain.cubin"), "ns::indexed(float*, int)",
                 "256 bytes of local memory", "runs out of registers", "compile with -lineinfo");
  for (const std::string arch : {"sm_80", "sm_90"}) {
    nvcc({"-cubin", "-arch=" + arch, "-lineinfo", "-o", "k.cubin"});
    const Json found = kernels("k.cubin");
    CHECK_MENTIONS(named(found, "ns::indexed")["notes"].dump(), "at k.cu:6 and k.cu:7");
    CHECK_MENTIONS(named(found, "crowded")["notes"].dump(), "k.cu:12");
    CHECK(named(found, "tiled")["notes"].empty());
  }
}

TEST_CASE_FIXTURE(Inspected, "a plugin, and one of its kernels by name, are read from the file") {
  write_plugin("p", R"toml(
    [kernels]
    indexed = { source = "k.cu", entry = "ns::indexed", params = ["inout f32 x[64]", "i32 i"], grid = 1, block = 64 }
    [build]
    flags = ["-maxrregcount=24"]
    cpu = false)toml",
               source);
  succeed("build p -o out --arch " KERNDOCK_ARCH);
  fs::remove_all(*this / "p");
  const std::string log = nvcc({"-cubin", "-arch=" KERNDOCK_ARCH, "-maxrregcount=24"});
  check_figures(kernels("out/p.so"), log, KERNDOCK_ARCH);
  CHECK(kernels("p --plugins out") == kernels("out/p.so"));

  const Json one = kernels("indexed --plugins out");
  CHECK(one.size() == 2);
  CHECK(one[0]["entry"] == "_ZN2ns7indexedEPfi");
  CHECK(one[0]["registers"] <= 24);
  CHECK_MENTIONS(succeed("inspect p.indexed --plugins out"), "p.indexed(inout f32 x[64], i32 i)",
                 "CPU code is missing, because its manifest has cpu = false");
  const std::string ptx = succeed("inspect indexed --ptx --plugins out");
  CHECK((contains(ptx, ".entry _ZN2ns7indexedEPfi") && !contains(ptx, "crowded")));

  CHECK(one[0].contains("occupancy") == (environment("KERNDOCK_DEVICE") != "cpu"));
  if (one[0].contains("occupancy")) {
    CHECK(one[0]["occupancy"]["block"] == 64);
    CHECK(one[0]["occupancy"]["fraction"] > 0.6);
    CHECK(one[0]["occupancy"]["fraction"] <= 1);
  }
}

}  // namespace
}  // namespace kerndock::test
