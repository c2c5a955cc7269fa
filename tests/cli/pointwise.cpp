// A kernel's promise to be pointwise: stated, checked and inferred.

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "image/plugin_tables.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

/// A kernel of (x, out, n) whose thread has the index `i`.
std::string indexed_kernel(const std::string& name, const std::string& body) {
  return text(
      "__global__ void {}(const float* x, float* out, int n) {{\n"
      "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {}\n}}\n",
      name, body);
}

TEST_CASE_FIXTURE(Sandbox,
                  "check finds a thread that touches another's element, at any alignment") {
  const std::string in_turns =
      "for (int k = 0; k < 2; ++k) { int j = APART; if (j < n) out[j] = x[j]; }";
  const std::string neighbours = "2 * i + k";
  const std::string coalesced = "2 * blockIdx.x * blockDim.x + k * blockDim.x + threadIdx.x";
  const std::map<std::string, std::pair<std::string, int>> kernels{
      {"sound", {"if (i < n) out[i] = x[i];", 1}},
      {"sound_pairs", {replace_all(in_turns, "APART", neighbours), 2}},
      {"reads_another", {"if (i < n) out[i] = x[i / 2];", 1}},
      {"writes_another", {"if (i < n) out[n - 1 - i] = 1;", 1}},
      {"when_misaligned",
       {replace_all(in_turns, "APART", text("(size_t)x % 8 == 0 ? {} : {}", neighbours, coalesced)),
        2}}};
  std::string source;
  std::string tables;
  for (const auto& [name, kernel] : kernels) {
    source += indexed_kernel(name, kernel.first);
    tables += text(
        "[kernels.{0}]\nsource = 'k.cu'\nparams = ['in f32 x[n]', 'out f32 out[n]', 'i32 n']\n"
        "threads = 'ceil_div(n, {1})'\npointwise = {1}\ncheck.sizes.n = [2, 701]\n",
        name, kernel.second);
  }
  write_plugin("p", tables, source);
  const Result result = kerndock("check p --json --device cpu");
  CHECK(result.status == 1);
  const nlohmann::json report = nlohmann::json::parse(result.out);
  std::map<std::string, std::string> found;
  for (const nlohmann::json& kernel : report["kernels"]) {
    for (const nlohmann::json& finding : kernel["findings"]) {
      found[kernel["name"]] =
          text("{} {}", std::string(finding["kind"]), std::string(finding["message"]));
    }
  }
  CHECK(found.size() == 3);
  CHECK_MENTIONS(found["p.reads_another"], "pointwise ", "thread (1, 0, 0) touched x[0], at k.cu:",
                 "is thread 1 of the grid, but pointwise promises that element to thread 0");
  CHECK_MENTIONS(found["p.writes_another"], "pointwise ", "touched out[1]");
  CHECK_MENTIONS(found["p.when_misaligned"], "pointwise ", "touched x[1]");

  write_plugin("q", tables + "[build]\ncpu = 'source'\n", source);
  CHECK_MENTIONS(kerndock("check q --device cpu").out,
                 "its pointwise, since its CPU code is from source");
}

TEST_CASE_FIXTURE(Sandbox, "check tries a promise with another block, and beyond a grid's limit") {
  const std::string params =
      "source = 'k.cu'\nparams = ['in f32 x[n]', 'out f32 out[n]', 'i32 n']\n"
      "pointwise = true\n";
  const auto limited = [&](const char* name, const char* entry, int blocks) {
    return text("[kernels.{}]\n{}entry = '{}'\nblock = 256\ngrid = 'min(ceil_div(n, 256), {})'\n",
                name, params, entry, blocks);
  };
  write_plugin(
      "p",
      "[kernels.one_block]\n" + params + "threads = 'n'\n" +
          limited("in_shares", "in_shares", 300) + limited("striding", "striding", 300) +
          limited("vast", "striding", 65535),
      indexed_kernel("one_block",
                     "const int j = i + (blockDim.x % 64 != 0 && (i ^ 1) < n ? (i ^ 1) - i : 0);\n"
                     "  if (i < n) out[j] = x[j];") +
          indexed_kernel(
              "in_shares",
              "const int all = blockDim.x * gridDim.x, share = (n + all - 1) / all;\n"
              "  for (int j = i * share; j < min(n, (i + 1) * share); ++j) out[j] = x[j];") +
          indexed_kernel("striding",
                         "for (int j = i; j < n; j += blockDim.x * gridDim.x) out[j] = x[j];"));
  const auto checked = [&](const std::string& name) {
    return kerndock("check p --device cpu --kernel " + name).out;
  };
  CHECK_MENTIONS(checked("one_block"), "failed", "pointwise: ", "blocks of 96");
  CHECK_MENTIONS(checked("in_shares"), "failed", "pointwise: ");
  const std::string sound = checked("striding");
  CHECK_MENTIONS(sound, "1 passed");
  CHECK(!contains(sound, "several runs"));
  CHECK_MENTIONS(checked("vast"), "1 passed", "where a thread has several runs",
                 "as large as n = ");
}

TEST_CASE_FIXTURE(Sandbox,
                  "a block or a default that breaks a promise is found, whatever else holds") {
  const auto table = [](const char* name, const char* entry, const char* keys) {
    return text(
        "[kernels.{}]\nsource = 'k.cu'\nentry = '{}'\npointwise = true\n"
        "params = ['in f32 x[n]', 'inout f32 out[n]', 'i32 n', 'i32 mode', 'in f32 c[m]', 'i32 "
        "m']\n{}\n",
        name, entry, keys);
  };
  std::string source;
  for (const auto& [name, body] : std::map<std::string, std::string>{
           {"sound", "if (i < n) out[i] = x[i];"},
           {"reversed", "if (i < n) out[i] = x[n - 1 - i];"},
           {"of_256", "const int j = blockIdx.x * 256 + threadIdx.x; if (j < n) out[j] = x[j];"},
           {"of_256_if",
            "const int j = m ? blockIdx.x * 256 + threadIdx.x : i; if (j < n) out[j] = 1;"},
           {"by_256", "for (int j = i; j < n; j += max(gridDim.x, 200) * 256) out[j] = x[j];"},
           {"with_mode", "if (i < n) out[i] = x[mode == 0 ? 0 : i];"}}) {
    source += indexed_kernel(name, body);
  }
  write_plugin("p",
               table("only_larger", "of_256", "threads = 'n'\nrequire = ['block.x >= 256']") +
                   table("only_whole", "of_256", "threads = 'n'\nrequire = ['n % 256 == 0']") +
                   table("only_beyond", "by_256", "grid = 'min(ceil_div(n, block.x), 200)'") +
                   table("unless_empty", "of_256_if",
                         "threads = 'n'\ncheck.sizes = {n = [1000], m = [0, 1, 5]}") +
                   table("by_default", "with_mode", "threads = 'n'\nargs.mode.default = 0") +
                   table("in_a_variant", "sound",
                         "threads = 'n'\nvariants = [{when = 'm > 100000', entry = 'reversed'}]") +
                   table("declared", "of_256", "threads = 'n'\nblock = 256"),
               replace_all(source, "int n", "int n, int mode, const float* c, int m"));
  for (const auto& [name, words] :
       std::map<std::string, std::string>{{"only_larger", "blocks of 512"},
                                          {"only_whole", "blocks of 96"},
                                          {"only_beyond", "blocks of 96"},
                                          {"unless_empty", "blocks of 96"},
                                          {"by_default", "every default"},
                                          {"in_a_variant", "pointwise: "}}) {
    CHECK_MENTIONS(kerndock("check p --device cpu --kernel " + name).out, "1 failed", words);
  }
  CHECK_MENTIONS(kerndock("check p --device cpu --kernel declared").out, "1 passed");
}

TEST_CASE_FIXTURE(Sandbox, "listing one scalar's values leaves another's default to be tried") {
  write_plugin(
      "p",
      "[kernels.k]\nsource = 'k.cu'\nthreads = 'n'\npointwise = true\n"
      "params = ['in f32 x[n]', 'out f32 out[n]', 'i32 n', 'i32 steps', 'f32 blend']\n"
      "args = {steps.default = 9, blend.default = 2.0}\ncheck.sizes.steps = [1]\n",
      replace_all(indexed_kernel("k", "if (i < n) out[i] = x[blend > 1.5f ? 0 : i] * steps;"),
                  "int n", "int n, int steps, float blend"));
  CHECK_MENTIONS(kerndock("check p --device cpu").out, "1 failed", "steps = 1", "every default");
}

TEST_CASE_FIXTURE(Sandbox, "a promise's cases make nothing large that has no bearing on it") {
  write_plugin(
      "p",
      "[kernels.k]\nsource = 'k.cu'\nthreads = 'n'\npointwise = true\nrequire = ['n <= 1024']\n"
      "params = ['in f32 x[n]', 'out f32 out[n]', 'i32 n', 'in f32 c[m]', 'i32 m', 'i32 steps']\n"
      "args.steps.default = 100000\ncheck.sizes.steps = [1, 3]\n",
      replace_all(indexed_kernel(
                      "k", "if (m > 100000 || steps > 3) __trap();\n  if (i < n) out[i] = x[i];"),
                  "int n", "int n, const float* c, int m, int steps"));
  CHECK_MENTIONS(kerndock("check p --device cpu").out, "1 passed");
}

TEST_CASE_FIXTURE(Sandbox, "a size that adds no runs grows only as far as a variant needs") {
  write_plugin(
      "p",
      "[kernels.k]\nsource = 'k.cu'\nthreads = 'n'\npointwise = true\n"
      "params = ['in f32 x[n]', 'out f32 out[n]', 'i32 n', 'i32 steps']\n"
      "variants = [{when = 'steps == 1', entry = 'k'}]\ncheck.sizes.n = [1000]\n",
      replace_all(indexed_kernel("k", "if (steps > 100000) __trap();\n  if (i < n) out[i] = x[i];"),
                  "int n", "int n, int steps"));
  CHECK_MENTIONS(kerndock("check p --device cpu").out, "1 passed");
}

TEST_CASE_FIXTURE(Sandbox, "a promise that can't be kept is refused") {
  const auto refusal_of = [&](const std::string& keys) {
    write_plugin("p", "[kernels.k]\n" + keys, "");
    return kerndock("build p -o .").err;
  };
  const std::string own = "source = 'k.cu'\nthreads = 1\n";
  CHECK_MENTIONS(refusal_of(own + "params = ['out f32 a[n]', 'inout f32 b[1]']\npointwise = true"),
                 "plugin.toml:", "buffers of one extent, but a is [n] and b is [1]");
  for (const char* buffer : {"a[*]", "a[n : 2]"}) {
    CHECK_MENTIONS(refusal_of(own + text("params = ['out f32 {}']\npointwise = true", buffer)),
                   "a is not one");
  }
  CHECK_MENTIONS(refusal_of(own + "params = ['in f32 a[n]']\npointwise = true"),
                 "must write some buffer");
  CHECK_MENTIONS(refusal_of(own + "params = ['out f32 a[n]']\npointwise = 0"),
                 "at least 1 element");
  CHECK_MENTIONS(refusal_of(own + "params = ['out f32 a[n]']\npointwise = 1.5"),
                 "true, false, an integer or an expression");
  CHECK_MENTIONS(refusal_of(own + "params = ['out f32 a[n]']\npointwise = 'm'"), "pointwise = 'm'");
  CHECK_MENTIONS(refusal_of("params = ['out f32 a[n]']\nsteps = ['k(a)']\npointwise = true"),
                 "has no pointwise");
}

TEST_CASE_FIXTURE(Sandbox, "a draft promises it only where the code keeps to it") {
  std::map<std::string, std::pair<std::string, std::string>> kernels{
      {"guarded", {"if (i < n) out[i] = 2 * x[i];", "true"}},
      {"striding", {"for (int j = i; j < n; j += blockDim.x * gridDim.x) out[j] = x[j];", "true"}},
      {"from_one", {"if (i < n) out[i] = x[0];", "true"}},
      {"by_threes",
       {"for (int k = 0; k < 3; ++k) if (3 * i + k < n) out[3 * i + k] = x[3 * i + k];", "3"}},
      {"reversed", {"if (i < n) out[i] = x[n - 1 - i];", ""}},
      {"halved", {"if (i < n) out[i] = x[i] + x[i / 2];", ""}},
      {"paired", {"if (i < n) out[i] = x[min(i ^ 1, n - 1)];", ""}},
      {"with_first", {"if (i < n) out[i] = x[i] - x[0];", ""}},
      {"clamped",
       {"const float v = ((const volatile float*)x)[min(i, n - 1)]; if (i < n) out[i] = v;", ""}},
      {"delayed", {"if (i < n) out[i] = x[i] + (i >= 4096 ? x[i - 4096] : 0);", ""}},
      {"masked", {"if (i < n) out[i] = x[i & 0xfffff];", ""}},
      {"narrowed", {"if (i < n) out[i] = x[(unsigned short)i];", ""}},
      {"at_seams", {"if (i < n) out[i] = x[i] + ((i & 0xffff) == 0xffff ? x[i - 1] : 0);", ""}},
      {"by_data", {"if (i < n) out[i] = x[i] > 0 ? x[i] : x[max(i - 1, 0)];", ""}}};
  std::string source;
  for (const auto& [name, kernel] : kernels) source += indexed_kernel(name, kernel.first);
  // Its author is asked to put the real type for u8, and a run is in elements.
  write("k.cu",
        source + replace_all(indexed_kernel("untyped", "if (i < n) ((float*)out)[i] = x[i];"),
                             "float* out", "void* out"));
  kernels["untyped"] = {};
  succeed("new p --from k.cu");
  const std::string manifest = read("p/plugin.toml");
  for (const auto& [name, kernel] : kernels) {
    std::string table = manifest.substr(manifest.find("[kernels." + name + "]"));
    table = table.substr(0, table.find("\n[", 1));
    CAPTURE(table);
    CHECK(contains(table, "\npointwise = " + kernel.second) == !kernel.second.empty());
  }
}

TEST_CASE_FIXTURE(Sandbox, "a build keeps the PTX of each cubin from sm_90 on, with its flags") {
  write_plugin("p",
               "[kernels.k]\nsource = 'k.cu'\nparams = ['in f32 x[n]', 'out f32 out[n]', 'i32 n']\n"
               "[build]\ncpu = false\nflags = ['--maxrregcount=40', '-Xptxas=-v', '-Ofc', 'min']\n",
               indexed_kernel("k", "out[i] = x[i];"));
  succeed("build p -o . --arch sm_75 --arch sm_80 --arch sm_90a --arch sm_90");
  std::vector<std::string> kept;
  for (const image::Image& image : image::read_tables_from_file(read("p.so")).images) {
    if (image.kind != image::ImageKind::ptx) continue;
    kept.push_back(image.target);
    CHECK(image.assembled_with == "-maxrregcount=40 -v --Ofast-compile=min");
  }
  std::ranges::sort(kept);
  CHECK(kept == std::vector<std::string>{"sm_75", "sm_90", "sm_90a"});
}

}  // namespace
}  // namespace kerndock::test
