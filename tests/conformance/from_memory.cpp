#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

constexpr const char* manifest = R"toml(
  plugin.name = "typed_in"
  build.defines = ["FACTOR=1"]
  kernels.times = { source = "times.cu", params = ["inout f32 x[1]"], grid = 1, block = 1 }
  kernels.broken = { source = "broken.cu", params = [], grid = 1 })toml";

const std::map<std::string, std::string> files{
    {"times.cu",
     "#include \"lib/outer.h\"\n__global__ void times(float* x) { *x = *x * FACTOR + half; }"},
    {"lib/outer.h", "#include \"inner.h\""},
    {"lib/inner.h", "constexpr float half = 0.5F;"},
    {"broken.cu", "__global__ void broken() {\n\n  no_such_function();\n}"}};

template <class Which>
float on_ten(Stream& stream, const Which& kernel) {
  Floats x{10};
  stream.dispatch(kernel, x);
  return x[0];
}

TEST_CASE_FIXTURE(OnDevice,
                  "kernels from strings run, and only the file that is needed is compiled") {
  CHECK(runtime.add_source(manifest, files).size() == 2);
  CHECK(on_ten(stream, "times") == 10.5);
  CHECK_REFUSED(stream.dispatch("times", Ints{1}), bad_argument, "typed_in.times: x holds i32");
}

TEST_CASE_FIXTURE(OnDevice,
                  "defines specialise: the name goes to the latest, and handles keep theirs") {
  const Kernel twice = runtime.add_source(manifest, files, {{"FACTOR", "2"}}).front();
  CHECK(on_ten(stream, "times") == 20.5);
  const Kernel thrice = runtime.add_source(manifest, files, {{"FACTOR", "3"}}).front();
  CHECK(on_ten(stream, "times") == 30.5);
  CHECK(on_ten(stream, twice) == 20.5);
  CHECK(on_ten(stream, thrice) == 30.5);
}

TEST_CASE_FIXTURE(OnDevice, "a compile error has the log, at the user's line, each time") {
  runtime.add_source(manifest, files);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Error error = error_of([&] { stream.dispatch("broken"); });
    CHECK(error.code() == Code::build_failed);
    CHECK_MENTIONS(error.what(), "typed_in.broken", "no_such_function",
                   runtime.device() == "cpu" ? "\nbroken.cu:3:" : "\nbroken.cu(3)");
    CHECK_FALSE(contains(error.what(), "glue"));
  }
}

TEST_CASE_FIXTURE(OnDevice, "a source that is incomplete, or reaches outside itself, is refused") {
  CHECK_REFUSED(runtime.add_source("[plugin", files), bad_manifest, "plugin.toml:1");
  CHECK_REFUSED(runtime.add_source(manifest, {{"time.cu", ""}}), bad_manifest,
                "times.cu is not among the files");
  CHECK_REFUSED(runtime.add_source(manifest, {{"a/../../x.h", ""}}), bad_argument, "a/../../x.h");
  CHECK_REFUSED(runtime.add_source(manifest, files, {{"A", "1\n#error"}}), bad_manifest,
                "on one line");
  CHECK_REFUSED(runtime.kernel("times"), not_found, "times");
}

}  // namespace
}  // namespace kerndock::test
