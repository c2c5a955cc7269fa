// A manifest's `constants`, and the space that they span.

#include "base/text.hpp"
#include "compile/written_variables.hpp"
#include "manifest/space.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

manifest::Manifest with_keys(const std::string& keys) {
  return manifest::parse_manifest(
      "[plugin]\nname = 'p'\n[kernels.k]\nsource = 'k.cu'\nparams = ['out f32 x[n]']\n" + keys,
      "plugin.toml");
}

TEST_CASE("a constant stands for its default in expressions and in the entry") {
  const manifest::Manifest manifest = with_keys(R"toml(
constants = { TILE = [32, 16, 64], UNROLL = [2, 1, 4], x2 = -1, FAST = [true, false] }
entry = "k<{TILE}, {FAST}>"
threads = "n - x2"
block = ["TILE", "TILE / UNROLL"]
require = ["TILE * TILE / UNROLL <= 1024", "n % TILE == 0"])toml");
  const schema::KernelSchema& kernel = manifest.kernels.front();
  const schema::Variant& variant = kernel.signatures.front().variants.front();
  CHECK(variant.entry == "k<32, 1>");
  CHECK(variant.initial[1] == 16);
  CHECK(variant.clauses.back().expression.source() == "n - (-1)");

  const manifest::Space space(manifest, kernel, "k");
  CHECK(space.size() == 18);
  CHECK(space.admitted("").size() == 14);  // A tile of 64 needs an UNROLL of 4.
  const schema::KernelSchema other = space.schema_for({space.at(1)});
  CHECK(other.signatures.front().variants.front().entry == "k<16, 1>");
  CHECK(manifest::file_of(other.sources.front()) == "k.cu");
  CHECK_REFUSED(space.schema_for({{{"TILE", 8}}}), not_found, "TILE = 8");
  CHECK_REFUSED(space.schema_for({space.at(0), {64}}), bad_launch, "fixes its block");
}

TEST_CASE("a constant that only another variant reads is not varied") {
  const manifest::Manifest manifest = with_keys(R"toml(
constants = { SMALL = [32, 64], LARGE = [256, 512, 1024], UNSEEN = [1, 2, 3, 4, 5] }
threads = "n"
block = "LARGE"
variants = [{ when = "n < 100", block = "SMALL" }])toml");
  const manifest::Space small(manifest, manifest.kernels.front(), "k#1");
  CHECK(small.admitted("LARGER").size() == 2 * 5);
  CHECK(small.admitted("float a[LARGE];").size() == 2 * 3 * 5);
  CHECK(manifest::Space(manifest, manifest.kernels.front(), "k").admitted("").size() == 3 * 5);
}

TEST_CASE("a variable counts as written unless the source declares it const") {
  const auto is_written = [](const std::string& source, const std::string& symbol = "v") {
    const std::string ptx =
        ".version 8.0\n.target sm_90\n.address_size 64\n.global .align 4 .u32 " + symbol + ";\n";
    return compile::find_written_variable(ptx, source).has_value();
  };
  CHECK(!is_written("constexpr int a = 2 * 3, v = a;"));
  CHECK(!is_written("#pragma once\n__device__ const float v[2] = {1, 2};"));
  CHECK(!is_written("namespace n { static const int v = 1; }", "_ZN1n1vE"));
  CHECK(is_written("__device__ int v;"));
  CHECK(is_written("__device__ const int* v;"));
  CHECK(is_written("void f(const int v) { const int w = v; }\nint v;"));
  CHECK(is_written("void f() { const int v = 1; }\n__device__ int v;"));
  CHECK(is_written("DECLARE(v)"));
  CHECK(is_written("DECLARE(v);\nvoid f() { if (1) { } const int v = 1; }"));
  CHECK(is_written("__device__ Span<const float> v;"));
  CHECK(is_written("int& f() { static int v; return v; }\nconst int v = 1;", "_ZZ1fvE1v"));
  CHECK(!is_written("void f() { static const int v[2] = {1, 2}; }", "_ZZ1fvE1v"));
  CHECK(!is_written("template <int N> struct A { static const Pair<int, int> v; };"));
}

TEST_CASE("with no PTX, a variable counts as written if it is __device__ and not const") {
  CHECK(compile::find_device_variable("__device__ int f(int);\n__device__ float v[2];") == "v");
  CHECK(!compile::find_device_variable("__device__ const int v = 1;\n__device__ void f() {}"));
  CHECK(!compile::find_device_variable("void f() { static __shared__ float s[2]; }"));
}

TEST_CASE("the name of a configuration's code gives its file back") {
  for (const char* file : {"k.cu", "a with b/c with d.cu", "x.cu with y.ptx"}) {
    CHECK(manifest::file_of(file) == file);
    CHECK(manifest::file_of(manifest::name_of_code(file, {{"with", 1}}, "k<f32>#2")) == file);
  }
}

TEST_CASE("wrong constants are refused at their line") {
  const auto refusal = [](const std::string& keys) {
    return std::string(error_of([&] { with_keys(keys); }).what());
  };
  CHECK_MENTIONS(refusal("constants = { A = [] }"), "plugin.toml:6", "from 1 to 1024");
  CHECK_MENTIONS(refusal("constants = { A = [1, 2, 1] }"), "lists 1 twice");
  CHECK_MENTIONS(refusal("constants = { A = [1.5] }"), "integer");
  CHECK_MENTIONS(refusal("constants = { 'A B' = 1 }"), "can't name a constant");
  CHECK_MENTIONS(refusal("constants = { reason = 1 }"), "can't name a constant");
  CHECK_MENTIONS(refusal("constants = { x = 1 }"), "already a parameter called x");
  CHECK_MENTIONS(refusal("constants = { TILE = 1 }\nblock = 'TILF'"), "did you mean TILE");
  CHECK_MENTIONS(refusal("constants = { A = 1 }\n[build]\ndefines = ['A=2']"), "among the defines");
  std::string many;
  for (int i = 0; i < 21; ++i) many += text("constants.C{} = [0, 1]\n", i);
  CHECK_MENTIONS(refusal(many), "limit of 1048576 combinations");
}

}  // namespace
}  // namespace kerndock::test
