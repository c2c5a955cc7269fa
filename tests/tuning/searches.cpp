// What a search rejects, keeps and refuses.

#include <map>

#include "planted.hpp"

namespace kerndock::test {
namespace {

bool is_told_to_stop = false;

TEST_CASE_FIXTURE(Planted, "each planted fault is rejected, and the caller's data is untouched") {
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const std::vector<float> ones(4096, 1);
  const Buffer<float> y = stream.upload(ones);
  const TuneReport report = stream.tune("update", {.output = *this / "tuning.toml"}, arg("y", y));

  std::map<std::int64_t, std::string> reasons;
  for (const auto& [configuration, reason] : report.rejected) {
    reasons[configuration.constants.at(0).second] = reason;
  }
  CHECK(reasons.size() == 8);
  CHECK_MENTIONS(reasons[2], "wrong: y[0] is", "the default gives");
  CHECK_MENTIONS(reasons[3], "unwritten: out[");
  CHECK_MENTIONS(reasons[4], "crash: ");
  CHECK_MENTIONS(reasons[5], "timeout: ");
  CHECK_MENTIONS(reasons[6], "wrong: ", "n = 1");
  CHECK_MENTIONS(reasons[7], "outside: ", "out[");
  CHECK_MENTIONS(reasons[8], "wrote_input: ", "x[");
  CHECK_MENTIONS(reasons[9], "compile: ", "not to be compiled");
  CHECK(report.is_exhaustive());
  CHECK(report.timed.size() == 2);
  CHECK(report.best.constants.at(0).second <= 1);
  CHECK(stream.download(y) == ones);
  CHECK(runtime.health().ok());

  const config::TunedEntry entry = config::open_tuning_file(*this / "tuning.toml").at(0);
  CHECK(entry.choice.configuration == report.best);
  CHECK(entry.sizes == NamedIntegers{{"n", 4096}});
  CHECK(!entry.is_exact);
}

TEST_CASE_FIXTURE(Planted, "faults that only the tuned call, its globals or in-place calls show") {
  write_plugin("subtle", R"toml([kernels.k]
source = "k.cu"
params = ["in f32 x[n]", "out f32 y[n]", "i32 n"]
constants = { MODE = [0, 1, 2, 3, 4] }
threads = "n"
in_place = true
[globals]
gain = { source = "k.cu", type = "f32" })toml",
               R"(constexpr float usual = 1e-6f;
__constant__ float gain = usual;
__global__ void k(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || (MODE == 1 && i == 99999)) return;
  if (MODE == 2) y[i] = 0;
  y[i] = MODE == 3 ? 0 : x[i] * (MODE == 4 ? usual : gain);
})");
  config.plugin_paths = {*this / "subtle"};
  const Runtime runtime(config);
  runtime.thread_stream().set_global("gain", 2e-6F);
  const TuneReport report = runtime.tune("k", {}, arg("n", 100000));
  std::string all;
  for (const auto& [configuration, reason] : report.rejected) {
    all += text("{}: {}\n", to_string(configuration), reason);
  }
  CHECK_MENTIONS(all, "1: unwritten: y[99999]", "2: ", "3: wrong: ", "4: wrong: ");
  CHECK(report.is_default);
}

TEST_CASE_FIXTURE(Planted, "what the call or the device rules out is never compiled") {
  config.log_level = "info";
  const TuneReport report =
      Runtime(config).tune("weigh", {}, arg("n", 2050), arg("T", type_of<int>));
  CHECK(report.function == "weigh<i32>");
  CHECK(report.configurations == 3);
  CHECK(report.candidates == 1);
  CHECK(Runtime(config).tune("weigh", {}, arg("n", 2048)).candidates == 2);
}

TEST_CASE_FIXTURE(Planted, "a search of blocks rejects those that the kernel can't have") {
  write_plugin("blocks", R"toml([kernels.k]
source = "k.cu"
params = ["out i32 y[n]", "i32 n"]
threads = "n"
block = 64
tunable = true)toml",
               R"(__global__ void __launch_bounds__(256) k(int* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = threadIdx.x < 128 ? i : 0;
})");
  config.plugin_paths = {*this / "blocks"};
  const TuneReport report = Runtime(config).tune("k", {}, arg("n", 5000));
  CHECK(report.timed.size() == 4);
  REQUIRE(report.rejected.size() == 6);
  for (const auto& [configuration, reason] : report.rejected) {
    CHECK(configuration.block.x > 128);
    CHECK_MENTIONS(reason, configuration.block.x > 256 ? "launch: " : "wrong: ");
  }
}

TEST_CASE_FIXTURE(Planted, "a search that is interrupted, or has no budget, keeps what it found") {
  const Runtime runtime(config);
  TuneOptions options{.output = *this / "tuning.toml", .budget = {}};
  const TuneReport brief = runtime.tune("update", options, arg("n", 64));
  CHECK(brief.trials() == 1);
  CHECK(!brief.was_interrupted);

  options.budget = std::chrono::minutes(1);
  options.progress = [](const TuneReport& so_far) { is_told_to_stop = so_far.trials() == 2; };
  set_interruption_check([] { return is_told_to_stop; });
  const TuneReport stopped = runtime.tune("update", options, arg("n", 128));
  set_interruption_check(nullptr);
  CHECK(stopped.was_interrupted);
  CHECK(stopped.trials() == 2);
  CHECK(config::open_tuning_file(options.output).size() == 2);
}

TEST_CASE_FIXTURE(Planted, "a search that doesn't get to the file's winner leaves it there") {
  const config::TunedEntry winner = choose(4, 16);
  const TuneReport report =
      Runtime(config).tune("weigh", {.output = config.tuning_file, .budget = {}}, arg("n", 16));
  CHECK_MENTIONS(report.warnings.at(0), "keeps its entry", "TILE = 4");
  CHECK(!report.was_written);
  CHECK(config::open_tuning_file(config.tuning_file).at(0).choice.configuration ==
        winner.choice.configuration);
  choose(4, 18);
  CHECK(Runtime(config).tune("weigh", {.output = config.tuning_file}, arg("n", 18)).was_written);
}

TEST_CASE_FIXTURE(Planted, "a winner that could be tried at no other size is for its own alone") {
  edit("planted/plugin.toml", "check = { ", "check = { sizes = { n = [16] }, ");
  std::ignore = Runtime(config).tune("weigh", {.output = *this / "t.toml"}, arg("n", 16));
  const config::TunedEntry entry = config::open_tuning_file(*this / "t.toml").at(0);
  CHECK(entry.is_exact == (entry.choice.configuration.constants.at(0).second == 4));
}

TEST_CASE_FIXTURE(Planted, "a kernel that can't be tuned safely is refused, and told why") {
  const auto tune = [&](const std::string& keys, const std::string& body) {
    write_plugin("odd", "[kernels.k]\nsource = 'k.cu'\nparams = ['out i32 y[n]', 'i32 n']\n" + keys,
                 "__device__ int calls;\n__global__ void k(int* y, int n) {\n"
                 "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n" +
                     body + "}");
    config.plugin_paths = {*this / "odd"};
    return Runtime(config).tune("k", {}, arg("n", 256));
  };
  CHECK_REFUSED(tune("", "y[i] = 1;"), bad_argument, "no threads or grid");
  CHECK_REFUSED(tune("threads = 'n'\nblock = 64", "y[i] = 1;"), bad_argument, "nothing to tune");
  CHECK_REFUSED(tune("threads = 'n'", "y[i] = 1;"), kernel_failed, "default configuration fails",
                "outside: ");
  CHECK_REFUSED(tune("threads = 'n'", "if (i < n) y[i] = 0;"), kernel_failed, "zeros");
  CHECK_REFUSED(tune("threads = 'n'\nconstants = { A = [1, 2] }\n"
                     "[globals]\ncalls = { source = 'k.cu', type = 'i32' }",
                     "calls = 1;"),
                unsupported, "a variable, calls");
  CHECK_REFUSED(tune("threads = 'n'", "\n#define HEADER <cstddef>\n#include HEADER\n"), unsupported,
                "a macro names a header");
}

TEST_CASE_FIXTURE(Planted, "a file that can't take the result is refused before the search") {
  const Runtime runtime(config);
  write("notes.toml", "title = 'mine'");
  const auto tune = [&](const char* file) {
    return runtime.tune("update", {.output = *this / file}, arg("n", 64));
  };
  CHECK_REFUSED(tune("notes.toml"), bad_config, "notes.toml", "version");
  CHECK(read("notes.toml") == "title = 'mine'");
  CHECK_REFUSED(tune("missing/tuning.toml"), io, "can't write");
  CHECK_REFUSED(tune("planted"), io, "it is a folder");
}

}  // namespace
}  // namespace kerndock::test
