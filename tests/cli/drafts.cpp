// What a draft takes from the rest of its file: launches, globals, macros and default arguments.

#include <map>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

const std::string drafts_folder = KERNDOCK_SOURCE_FOLDER "/tests/cli/drafts/";

struct WithDraft : Sandbox {
  /// The lines of a kernel's table in `p` that set those keys, without their comments.
  [[nodiscard]] std::string keys_of(const std::string& kernel) const {
    const std::string manifest = read("p/plugin.toml");
    const std::size_t start = manifest.find("[kernels." + kernel + "]");
    REQUIRE_MESSAGE(start != std::string::npos, kernel, " in: ", manifest);
    const std::string table = manifest.substr(start, manifest.find("\n\n", start) - start);
    std::vector<std::string> keys;
    for (const std::string_view line : split(table, '\n')) {
      if (line.starts_with("block") || line.starts_with("shared") || line.starts_with("expects")) {
        keys.push_back(replace_all(trim(line.substr(0, line.find('#'))), "\"", "'"));
      }
    }
    return join(keys, "; ");
  }

  [[nodiscard]] Result call(const std::string& words) const {
    return kerndock("run --device cpu " + words);
  }
};

TEST_CASE_FIXTURE(WithDraft, "a draft has the file's block and shared memory, or expects them") {
  succeed("new p --no-infer --from " + drafts_folder + "launches.cu");
  for (const auto& [kernel, keys] :
       std::map<std::string, std::string>{{"by_literal", "block = 4"},
                                          {"by_macro", "block = 96"},
                                          {"by_dim3", "block = [2, 5]"},
                                          {"by_constexpr", "block = 8"},
                                          {"by_helper", "block = 6"},
                                          {"by_pointer", "block = 7"},
                                          {"by_argument_16", "block = 16"},
                                          {"by_argument_48", "block = 48"},
                                          {"reverses", "block = 3; shared = 12"},
                                          {"unknown_bytes", "expects = ['shared']; block = 2"},
                                          {"at_run_time", "expects = ['block']"},
                                          {"never_launched", "expects = ['block']"},
                                          {"waits", "expects = ['block']"},
                                          {"shuffles", "expects = ['block']"},
                                          {"by_thread_alone", "expects = ['block']"},
                                          {"prints", "expects = ['block']"},
                                          {"adapts", "expects = ['block']"}}) {
    const std::string& name = kernel;
    CHECK_MESSAGE(keys_of(name) == keys, name);
  }
  CHECK_MENTIONS(keys_of("disagreeing"), "expects = ['block']; block = ");

  succeed("build p -o out --arch " KERNDOCK_ARCH);
  const Result settled = call("by_dim3 total=0 --grid 1 --plugins out");
  CHECK(settled.out + settled.err == "total = [10]\n");
  CHECK(call("by_dim3 total=0 --grid 1 --block 3 --plugins out").out == "total = [3]\n");
  CHECK(call("reverses x=1,2,3 --grid 1 --plugins out").out == "x = [3, 2, 1]\n");
  CHECK(call("reverses x=1,2 --grid 1 --block 2 --shared 8 --plugins out").out == "x = [2, 1]\n");
  const Result guessed = call("at_run_time total=0 --grid 1 --plugins out");
  CHECK(guessed.out == "total = [256]\n");
  CHECK_MENTIONS(guessed.err, "p.at_run_time is running with a default block");
  CHECK(call("at_run_time total=0 --grid 1 --block 256 --plugins out").err.empty());
}

TEST_CASE_FIXTURE(WithDraft,
                  "a kernel needs the globals of those it launches, but not their launch") {
  write("k.cu", R"(__constant__ int step;
    __global__ void child(int* x) { extern __shared__ int s[]; x[blockDim.x + threadIdx.x] += *s + step; }
    __global__ void parent(int* x) { child<<<1, 2, 4>>>(x); }
    __global__ void steers(cudaGraphConditionalHandle node) { cudaGraphSetConditional(node, 1); })");
  CHECK_MENTIONS(kerndock("new p --no-infer --from k.cu").err, "p.steers: it sets the condition");
  CHECK(keys_of("parent") == "expects = ['block', 'globals.step']");
}

TEST_CASE_FIXTURE(WithDraft, "an inferred schema has the file's block") {
  write("k.cu", R"(__global__ void twice(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
    __global__ void firsts(const int* x, int* out, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      __shared__ int tile[32];
      tile[threadIdx.x] = i < n ? x[i] : 0;
      __syncthreads();
      if (threadIdx.x == 0) out[blockIdx.x] = tile[0] + tile[31];
    }
    void launch(int* x) { twice<<<2, 3>>>(x); firsts<<<2, 32>>>(x, x, 64); })");
  const Result made = kerndock("new p --from k.cu");
  CHECK_MENTIONS(made.out, "inferred: p.twice");
  CHECK_MENTIONS(made.err, "p.firsts: 'out i32 out[grid.x]' has a part for each block");
  CHECK(keys_of("twice") == "block = 3");
  CHECK_MENTIONS(read("p/plugin.toml"), "tunable = true", "n % block.x == 0");
}

TEST_CASE_FIXTURE(WithDraft, "a file that is run directly has its block and its globals") {
  write("k.cu", R"(__constant__ int step;
    __device__ int extra = 0;
    __global__ void prepare() { extra = 1; }
    __global__ void count(int* total) { atomicAdd(total, step + extra); }
    __global__ void last(int* x) { x[(blockIdx.x * blockDim.x + threadIdx.x) / 255] = 7; }
    void launch(int* total) { count<<<1, 5>>>(total); last<<<2, 128>>>(total); })");
  // It works with any block, so a grid that was made for the default still covers it.
  const Result adapts = call("k.cu:last x=0,0 --grid 1");
  CHECK(adapts.out == "x = [7, 7]\n");
  CHECK_MENTIONS(adapts.err, "default block");
  const Result given = call("k.cu:count total=0 --grid 1 --global step=2 --global extra=0");
  CHECK(given.out + given.err == "total = [10]\n");
  CHECK_MENTIONS(call("k.cu:count total=0 --grid 1 --global extra=0").err,
                 "k.step, which has not been set");
  CHECK_MENTIONS(call("k.cu:count total=0 --grid 1 --global step=2").err,
                 "k.extra, which has not been set");
}

TEST_CASE_FIXTURE(WithDraft, "a draft has the globals that its kernels use") {
  const Result made = kerndock("new p --no-infer --from " + drafts_folder + "globals.cu");
  CHECK_MENTIONS(made.err, "p.follows: it reads addresses from elsewhere",
                 "p.looks_up: it reads table, which prepares writes");
  const std::string manifest = read("p/plugin.toml");
  CHECK_MENTIONS(manifest, R"(gain = { source = "globals.cu", type = "f32" })",
                 R"(taps = { source = "globals.cu", type = "f32[4]", entry = "filter::taps" })",
                 "primes = {", "calls = {");
  CHECK_FALSE(contains(manifest, "fixed = "));
  CHECK_FALSE(contains(manifest, "unused = "));
  CHECK_MENTIONS(keys_of("scales"), "'globals.gain'", "'globals.taps'");
  CHECK_MENTIONS(keys_of("replaces"), "'globals.replaced'");
  CHECK_FALSE(contains(keys_of("counts"), "globals"));
  CHECK_FALSE(contains(keys_of("looks_up"), "globals"));

  const Result given =
      call("scales x=0 --grid 1 --block 1 --global gain=2 --global taps=1,2,3,4 --plugins p");
  CHECK(given.out + given.err == "x = [8]\n");
}

TEST_CASE_FIXTURE(WithDraft, "with no PTX, the text shows what a kernel expects") {
  write("k.cu", R"(__constant__ int step, start = 1;
    __device__ void wait() { __syncthreads(); }
    __global__ void waits(int* x) { wait(); x[blockDim.x + threadIdx.x] = start + step; }
    __global__ void adapts(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = start; })");
  succeed("new p --cpu-only --from k.cu");
  CHECK(keys_of("waits") == "expects = ['block', 'globals.step']");
  CHECK(keys_of("adapts").empty());
}

TEST_CASE_FIXTURE(WithDraft, "a draft of PTX has its globals, and expects what the code needs") {
  write("k.ptx", R"(.version 8.0
    .target sm_75
    .address_size 64
    .const .align 4 .b8 gains[8];
    .visible .entry pick(.param .u64 out) {
      .reg .u64 place;
      .reg .f32 gain;
      ld.param.u64 place, [out];
      ld.const.f32 gain, [gains+4];
      bar.sync 0;
      st.global.f32 [place], gain;
      ret;
    })");
  succeed("new p --no-infer --from k.ptx");
  CHECK(keys_of("pick") == "expects = ['block', 'globals.gains']");
  CHECK(call("pick out=0 --grid 1 --block 1 --global gains=1,2.5 --plugins p").out ==
        "out = [2.5]\n");
}

TEST_CASE_FIXTURE(WithDraft, "macros and default arguments keep their kernels and their names") {
  write("k.cu", R"(#define ARGUMENTS float* values, float amount
    #define DEFINE(name, op) __global__ void name##_all(ARGUMENTS) { *values op amount; }
    namespace maths { DEFINE(add, +=) }
    template <int Factor = 2, class T = double> __global__ void times(T* x) { *x *= Factor; }
    template <class T, int Step = 3> __global__ void steps(T* x) { *x += Step; }
    template <int Size> __global__ void sized(float* x) { *x = Size; })");
  CHECK_MENTIONS(kerndock("new p --no-infer --from k.cu").err, "sized is a template");
  CHECK_MENTIONS(read("p/plugin.toml"), "inout f32 values[*]", "f32 amount", "entry = \"times<>\"",
                 "inout f64 x[*]", "entry = \"steps<float>\"");
  CHECK(call("k.cu:times x=4 --grid 1 --block 1").out == "x = [8]\n");
}

TEST_CASE_FIXTURE(WithDraft, "no header is both copied and read where it was") {
  write("tree/ops/common.cuh", "#pragma once\nconstexpr int factor = 2;");
  write("tree/shared.cuh", "#pragma once\n#include \"ops/common.cuh\"");
  const std::map<std::string, std::string> ways{
      {"by_path", "#include \"../shared.cuh\""},
      {"by_folder", "#include <shared.cuh>"},
      {"by_macro", "#define QUOTE(name) #name\n#include QUOTE(shared.cuh)"}};
  for (const auto& way : ways) {
    const std::string& name = way.first;
    write(text("tree/ops/{}.cu", name),
          text("#include \"common.cuh\"\n{}\n__global__ void k(int* x) {{ *x = factor; }}",
               way.second));
    succeed(text("new {0} --cpu-only --from tree/ops/{0}.cu -I tree", name));
    CHECK_FALSE_MESSAGE(is_file(*this / name / "common.cuh"), name);
  }
  CHECK(call("k x=0 --grid 1 --plugins by_macro").out == "x = [2]\n");
}

}  // namespace
}  // namespace kerndock::test
