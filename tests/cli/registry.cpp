// Finding, naming and loading plugins.

#include <sys/stat.h>

#include "base/text.hpp"
#include "kerndock/kerndock.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

/// A plugin whose `answer` gives `value`, through the same symbols as every other of its kind.
void build_answering(const Sandbox& box, const std::string& name, int value,
                     const std::string& folder) {
  box.write_plugin(
      name,
      "[kernels.answer]\nsource = 'k.cu'\nparams = ['out i32 out[1]']\ngrid = 1\nblock = 1\n"
      "[kernels.saxpy]\nsource = 'k.cu'\nentry = 'answer'\nparams = ['out i32 out[1]']\n"
      "grid = 1\nblock = 1\n",
      text("template <class T> __device__ __noinline__ T& kept() {{ static T value = {}; "
           "return value; }}\n"
           "extern \"C\" __global__ void answer(int* out) {{ *out = kept<int>()++; }}\n",
           value));
  box.succeed(text("build {} -o {} --cpu-only", name, folder));
}

int answer(const Runtime& runtime, std::string_view kernel) {
  std::vector<int> out(1);
  runtime.dispatch(kernel, out);
  return out[0];
}

Runtime runtime_with(std::vector<fs::path> paths) {
  return Runtime(Config{.device = "cpu", .plugin_paths = std::move(paths), .log_level = "off"});
}

bool is_loaded(std::string_view file) { return contains(read_file("/proc/self/maps"), file); }

TEST_CASE_FIXTURE(Sandbox, "names are qualified, or bare where only one plugin has them") {
  build_answering(*this, "one", 10, "both");
  build_answering(*this, "two", 20, "both");
  const Runtime both = runtime_with({*this / "both"});
  CHECK(answer(both, "one.answer") == 10);
  CHECK(answer(both, "two.answer") == 20);
  CHECK_REFUSED(both.kernel("answer"), ambiguous, "one.answer or two.answer");
  CHECK_REFUSED(both.kernel("one.anwser"), not_found, "did you mean one.answer?");

  const Runtime one = runtime_with({*this / "both/one.so"});
  CHECK(one.kernel("saxpy").name() == "one.saxpy");
  CHECK(one.kernel("blas.saxpy").doc() == "out = a * x + y");
  CHECK(one.kernels().front().signature() == "(out i32 out[1])");
  CHECK(Runtime(Config{.device = "cpu", .bundled_plugins = false}).kernels().empty());
}

TEST_CASE_FIXTURE(Sandbox, "of two plugins with one name the earlier wins, with a warning") {
  build_answering(*this, "same", 1, "old");
  build_answering(*this, "same", 2, "new");
  const Result result = kerndock("run answer --device cpu --plugins new --plugins old");
  CHECK(result.out == "out = [2]\n");
  CHECK_MENTIONS(result.err, "two plugins are called same", "new/same.so, and not", "old/same.so");
  CHECK(kerndock("list --plugins new --plugins new/same.so").err.empty());
}

TEST_CASE_FIXTURE(Sandbox,
                  "a library is opened by its first dispatch, and closed with its runtime") {
  build_answering(*this, "lazy", 1, ".");
  {
    const Runtime runtime = runtime_with({*this / "lazy.so"});
    CHECK(runtime.kernel("answer").name() == "lazy.answer");
    CHECK_THROWS(runtime.dispatch("answer", 1.5));
    CHECK_FALSE(is_loaded("lazy.so"));
    CHECK(answer(runtime, "answer") == 1);
    CHECK(is_loaded("lazy.so"));
  }
  CHECK_FALSE(is_loaded("lazy.so"));
  CHECK_MENTIONS(kerndock("run lazy.answer").err, "no kernel called");  // Not the working folder.
}

TEST_CASE_FIXTURE(Sandbox, "a rebuilt plugin runs its new code, statics and all, beside the old") {
  build_answering(*this, "live", 100, ".");
  const Runtime before = runtime_with({*this / "live.so"});
  CHECK(answer(before, "answer") == 100);
  build_answering(*this, "live", 200, ".");
  CHECK(answer(runtime_with({*this / "live.so"}), "answer") == 200);
  fs::resize_file(*this / "live.so", 0);
  CHECK(answer(before, "answer") == 101);
}

TEST_CASE_FIXTURE(Sandbox, "a failed load fails again, and keeps nothing") {
  build_answering(*this, "torn", 1, ".");
  const std::string whole = read("torn.so");
  const Runtime runtime = runtime_with({*this / "torn.so"});
  write("torn.so", whole.substr(0, whole.size() / 2));
  CHECK_REFUSED(answer(runtime, "answer"), bad_plugin, "torn.answer: can't load", "cut short");
  CHECK_REFUSED(answer(runtime, "answer"), bad_plugin, "cut short");
  write("torn.so", replace_all(whole, "out[1]", "out[2]"));
  CHECK_REFUSED(answer(runtime, "answer"), bad_plugin, "its manifest has changed");
  write("torn.so", whole);
  CHECK(answer(runtime, "answer") == 1);
}

TEST_CASE_FIXTURE(Sandbox, "a damaged plugin is reported, and spoils no other") {
  build_answering(*this, "good", 7, "all");
  write("all/cut.so", read("all/good.so").substr(0, 1000));
  write("all/text.so", "not a library");
  write("all/typo.so", replace_all(read("all/good.so"), "grid", "gird"));
  REQUIRE(mkfifo((*this / "all/pipe.so").c_str(), 0600) == 0);
  const Result result = kerndock("run answer --device cpu --plugins all");
  CHECK(result.out == "out = [7]\n");
  CHECK_MENTIONS(result.err, "cut.so: it is cut short", "text.so: it is not an ELF file",
                 "typo.so:6: unknown key 'gird'", "pipe.so is not a regular file");
  CHECK_REFUSED(runtime_with({*this / "all"}).kernel("cut.k"), not_found, "left out", "cut.so");
}

}  // namespace
}  // namespace kerndock::test
