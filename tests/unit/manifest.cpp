#include "manifest/manifest.hpp"

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

/// `keys` start on line 5.
manifest::Manifest kernel_with(const std::string& keys) {
  return manifest::parse_manifest("[plugin]\nname = 'p'\n[kernels.k]\nsource = 'k.cu'\n" + keys,
                                  "plugin.toml");
}

manifest::Manifest with_parameter(const std::string& parameter) {
  return kernel_with("params = ['" + parameter + "']");
}

TEST_CASE("every form of parameter is read") {
  const manifest::Manifest manifest = kernel_with(R"toml(params = [
    "f32 a",
    "i32 tiles = ceil_div(n, block.x)",
    "in f32 image[rows : pitch, cols]",
    "out zeroed u32 bins[256]",
    "out optional f32 mean[rows]",
    "in align(16) f16 w[n]",
    "scratch f32 partial[grid.x]",
    "inout u8 blob[*]",
    "bytes<24> settings",
    "in i32x4 pairs[n > 0 ? max(n, 2) : 1]",
    "u64 n"])toml");
  const std::vector<schema::Parameter>& p = manifest.kernels.at(0).signatures.at(0).parameters;
  REQUIRE(p.size() == 11);
  CHECK((p[0].role == Role::scalar && p[0].type == type_of<float> && p[0].line == 6));
  CHECK((p[1].role == Role::computed && p[1].formula.source() == "ceil_div(n, block.x)"));
  CHECK((p[2].dimensions.size() == 2 && p[2].dimensions[0].stride->source() == "pitch"));
  CHECK((p[3].role == Role::out && p[3].zeroed));
  CHECK(p[4].optional);
  CHECK(p[5].alignment == 16);
  CHECK(p[6].role == Role::scratch);
  CHECK((p[7].role == Role::inout && p[7].dimensions.empty()));
  CHECK(p[8].type.size == 24);
  CHECK((p[9].dimensions.size() == 1 && !p[9].is_strided() && p[9].alignment == 16));
  CHECK(p[10].inferable);
}

TEST_CASE("a malformed parameter is refused with its line and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"f32", "expected the parameter's name"},
      {"in f32 x", "the buffer's extents"},
      {"f32 x[n]", "a buffer starts with in, out, inout or scratch"},
      {"in f32 x[]", "expected an extent"},
      {"in f32 x[n", "expected ']'"},
      {"in f32 x[n] y", "expected nothing more"},
      {"in f32 x[n + 1]", "'n' is not an integer parameter or an extent"},
      {"in zeroed f32 x[n]", "only an out or scratch buffer can be zeroed"},
      {"optional f32 a", "come after in, out"},
      {"in align(12) f32 x[n]", "power of two"},
      {"scratch f32 s[*]", "scratch needs a size"},
      {"scratch f32 s[n]", "'n' is not an integer parameter"},
      {"f32 a = 1", "only an integer can be computed"},
      {"in f32 x[a,b,c,d,e,f,g,h,i]", "at most 8 dimensions"},
      {"in f32 x[x]", "not an integer scalar"},
  };
  for (const auto& row : cases) {
    CHECK_REFUSED(with_parameter(row.first), bad_manifest, "plugin.toml:5:", row.first, row.second);
  }
  CHECK_REFUSED(kernel_with("params = ['f32 a', 'i32 a']"), bad_manifest, "already a parameter");
}

TEST_CASE("an unknown key gives its line and the nearest known one") {
  CHECK_REFUSED(kernel_with("params = []\nthread = 'n'"), bad_manifest,
                "plugin.toml:6: unknown key 'thread'; did you mean threads?");
  CHECK_REFUSED(kernel_with("params = []\n[biuld]"), bad_manifest, ":6:", "did you mean build?");
}

TEST_CASE("a key with a value of the wrong kind is an error, never the default") {
  CHECK_REFUSED(kernel_with("params = []\nin_place = 'yes'"), bad_manifest,
                "plugin.toml:6: in_place must be true or false, not a string");
  CHECK_REFUSED(kernel_with("params = 'f32 a'"), bad_manifest, "params must be a list");
  CHECK_REFUSED(kernel_with("params = []\nblock = 1.5"), bad_manifest, ":6: block must be");
  CHECK_REFUSED(kernel_with(""), bad_manifest, "plugin.toml:3: k has no key 'params'");
  CHECK_REFUSED(kernel_with("params = []\n[build]\narchs = ['hopper']"), bad_manifest,
                ":7:", "hopper");
}

TEST_CASE("geometry that can't be right is refused") {
  CHECK_REFUSED(kernel_with("params = []\nthreads = 1\ngrid = 1"), bad_manifest, "not both");
  CHECK_REFUSED(kernel_with("params = []\nblock = [1, 1, 1, 1]"), bad_manifest, "one to three");
  CHECK_REFUSED(kernel_with("params = []\nblock = 0"), bad_manifest, "at least 1");
  CHECK_REFUSED(kernel_with("params = []\nblock = '1/0'"), bad_manifest, "divides by zero");
}

TEST_CASE("a circular definition is refused, and spelled out") {
  CHECK_REFUSED(kernel_with("params = ['i32 a = b', 'i32 b = a']"), bad_manifest,
                "circular definition: a needs b needs a");
  CHECK_REFUSED(kernel_with("params = ['i32 n']\nthreads = 'n'\nblock = 'grid.x'"), bad_manifest,
                "grid.x needs block.x needs grid.x");
}

TEST_CASE("types and variants make one function for each combination") {
  const manifest::Manifest manifest = kernel_with(R"(params = ["in Tx2 x[n]"]
    types = { T = ["f32", "f64"] }
    entry = "k<{T}, 0>"
    variants = [{ when = "n < 8", entry = "k<{T}, 8>" }])");
  std::vector<std::string> functions;
  for (const schema::Signature& signature : manifest.kernels[0].signatures) {
    for (const schema::Variant& variant : signature.variants) {
      functions.push_back(variant.symbol + " " + variant.entry);
    }
  }
  CHECK(functions == std::vector<std::string>{"k<f32>#1 k<float, 8>", "k<f32> k<float, 0>",
                                              "k<f64>#1 k<double, 8>", "k<f64> k<double, 0>"});
  CHECK_REFUSED(kernel_with("params = []\ntypes = { T = ['f32'] }"), bad_manifest, "no argument");
}

TEST_CASE("what goes into generated code can't be more than a name") {
  CHECK_REFUSED(kernel_with("params = []\nentry = 'k); int x; f('"), bad_manifest,
                "can't hold ';'");
  CHECK_REFUSED(kernel_with("params = []\nentry = 'a), (b'"), bad_manifest, "not a C++ name");
  CHECK_REFUSED(kernel_with("params = []\nentry = 'k<{U}>'"), bad_manifest, "a name from `types`");
  CHECK_REFUSED(kernel_with("params = []\n[build]\ndefines = [\"A=1\\n#include <x>\"]"),
                bad_manifest, "on one line");
  CHECK_REFUSED(manifest::parse_manifest("[plugin]\nname = '../x'", "m"), bad_manifest,
                "can't name a plugin");
}

TEST_CASE("malformed or monstrous TOML is a parse error") {
  std::string header = "[a";
  for (int i = 0; i < 200000; ++i) header += ".a";
  CHECK_REFUSED(manifest::parse_manifest(header + "]", "m"), bad_manifest,
                "m:1:", "more than 64 levels");
  CHECK_REFUSED(manifest::parse_manifest("a = " + std::string(9999, '['), "m"), bad_manifest,
                "64 levels");
  CHECK_REFUSED(manifest::parse_manifest("\n[&", "m"), bad_manifest, "m:2:");
  CHECK_REFUSED(manifest::parse_manifest(std::string(1 << 21, '\n'), "m"), bad_manifest,
                "larger than");
  CHECK(kernel_with("params = []\ndoc = '" + std::string(99, '.') + std::string(99, '[') + "'")
            .kernels[0]
            .doc.size() == 198);
}

TEST_CASE("a manifest saved on Windows reads the same") {
  const manifest::Manifest manifest = manifest::parse_manifest(
      "\xEF\xBB\xBF[plugin]\r\nname = 'p'\r\n[kernels.k]\r\nsource = 'k.cu'\r\nparams = []\r\n",
      "m");
  CHECK(manifest.kernels.at(0).full_name == "p.k");
}

TEST_CASE("a letter that TOML allows only in strings is an error elsewhere, and kept in one") {
  for (const std::string letter : {"\u00e9", "\u0416", "\u3042", "\ufe70"}) {
    CHECK_REFUSED(manifest::parse_manifest(letter + " = 1", "m"), bad_manifest, "m:1:");
    CHECK_REFUSED(manifest::parse_manifest("a = 1" + letter, "m"), bad_manifest, "m:1:");
    const std::string source =
        "plugin.name = 'p'\n[kernels.k]\nsource = 'k.cu'\nparams = []\ndoc = \"\"\"a\\\n  " +
        letter + "\"\"\"";
    CHECK(manifest::parse_manifest(source, "m").kernels[0].doc == "a" + letter);
  }
}

}  // namespace
}  // namespace kerndock::test
