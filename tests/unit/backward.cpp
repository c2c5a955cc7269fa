// Reading `backward` and `saved`, and matching the two kernels' parameters.

#include <cstring>

#include "base/text.hpp"
#include "manifest/describe.hpp"
#include "manifest/manifest.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

/// Two kernels, f and b. The `backward` of f is on line 6, and its other keys start on line 7.
struct TwoKernels {
  std::string forward = "'in f32 x[n]', 'out f32 y[n]'";
  std::string backward = "'in f32 grad_y[n]', 'out f32 grad_x[n]'";
  std::string forward_keys{};
  std::string backward_keys{};
  std::string name = "backward = 'b'";

  [[nodiscard]] manifest::Manifest read() const {
    return manifest::parse_manifest(
        text("[plugin]\nname = 'p'\n[kernels.f]\nsource = 'k.cu'\nparams = [{}]\n{}\n{}\n"
             "[kernels.b]\nsource = 'k.cu'\nparams = [{}]\n{}",
             forward, name, forward_keys, backward, backward_keys),
        "plugin.toml");
  }
  /// With more parameters for each.
  [[nodiscard]] TwoKernels with(const std::string& own, const std::string& theirs) const {
    TwoKernels more = *this;
    if (!own.empty()) more.forward += ", " + own;
    if (!theirs.empty()) more.backward += ", " + theirs;
    return more;
  }
};

std::vector<std::string> gradients_of(const schema::KernelSchema& kernel) {
  std::vector<std::string> pairs;
  for (const auto& [buffer, parameter] : kernel.backward.gradients) {
    pairs.push_back(text("{}:{}", buffer, parameter));
  }
  return pairs;
}

template <class T>
T default_of(const schema::Signature& signature, std::string_view name) {
  const std::vector<std::int64_t>& bytes = signature.find(name)->default_value;
  REQUIRE(!bytes.empty());
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

TEST_CASE("a backward's parameters are matched by name") {
  const TwoKernels kernels{
      "'in f32 x[rows, cols]', 'in optional f32 w[cols]', 'in i32 picks[rows]', 'f32 eps',"
      "'out f32 y[rows, cols]', 'out f32 rstd[rows]', 'i32 cols', 'i32 total = rows * cols'",
      "'out optional f32 grad_w[cols]', 'in f32 rstd[rows]', 'in f32 y[total]', 'i32 total',"
      "'in i32 picks[rows]', 'in f32 grad_y[rows, cols]', 'out f32 grad_x[rows, cols]', 'f32 eps',"
      "'i32 cols', 'i32 rows', 'scratch f32 partial[cols]', 'i32 tuning'",
      "saved = ['rstd', 'rstd']", "args.tuning.default = 4\nprivate = true"};
  const manifest::Manifest read = kernels.read();
  CHECK(read.kernels[0].backward.kernel == "b");
  CHECK(read.kernels[0].backward.saved == std::vector<std::string>{"rstd"});
  CHECK(gradients_of(read.kernels[0]) ==
        std::vector<std::string>{"w:grad_w", "y:grad_y", "x:grad_x"});
  CHECK(read.kernels[1].backward.kernel.empty());
}

TEST_CASE("a backward that doesn't match is refused, at the line that names it") {
  const TwoKernels usual;
  const std::vector<std::pair<TwoKernels, std::string>> cases{
      {{.backward = "'in f32 x[n]', 'out f32 grad_x[n]'"},
       "takes no output's gradient, as `in grad_NAME`"},
      {{.backward = "'in f32 grad_y[n]'"}, "writes no input's gradient, as `out grad_NAME`"},
      {{.backward_keys = "backward = 'f'"}, "can't have a backward of its own"},
      {usual.with("", "'in f32 grad_yy[n]'"),
       "takes grad_yy, which is neither a parameter of f nor the gradient of one; did you mean "
       "grad_y?"},
      {usual.with("", "'f32 gain'"), "takes gain, which is neither"},
      {usual.with("'scratch f32 s[n]'", "'in f32 s[n]'"),
       "takes s, which is scratch; make it an `out`, and list it in `saved`"},
      {usual.with("'i32 twice = 2 * n'", "'i32 twice'"),
       "takes twice, which callers of f don't pass"},
      {usual.with("'in f32 w[m]', 'i32 m'", "'i32 m'"), "takes m, which callers of f don't pass"},
      {usual.with("", "'out f32 y[n]'"), "has out f32 y[n], but must take y as an `in`"},
      {usual.with("", "'f32 x'"), "has f32 x, but must take x as an `in`"},
      {usual.with("'f32 a'", "'in f32 a[1]'"), "has in f32 a[1], but must take a as a scalar"},
      {usual.with("'f32 a'", "'out f32 grad_a[1]'"), "has grad_a, but f32 a has no gradient"},
      {usual.with("'in i32 k[n]'", "'out f32 grad_k[n]'"),
       "has grad_k, but in i32 k[n] has no gradient"},
      {usual.with("'scratch f32 s[n]'", "'in f32 grad_s[n]'"),
       "has grad_s, but scratch f32 s[n] has no gradient"},
      {TwoKernels{.forward_keys = "saved = 'r'"}.with("'out f32 r[n]'", "'in f32 grad_r[n]'"),
       "has grad_r, but out f32 r[n] has no gradient"},
      {{.backward = "'in f32 grad_y[n]', 'in f32 grad_x[n]'"},
       "has in f32 grad_x[n], but the gradient of an `in` is an `out`"},
      {{.backward = "'out f32 grad_y[n]', 'out f32 grad_x[n]'"},
       "has out f32 grad_y[n], but the gradient of an `out` is an `in`"},
      {usual.with("'in optional f32 w[n]'", "'in f32 w[n]'"),
       "has in f32 w[n], which must be `optional`, since w is"},
      {usual.with("'in optional f32 w[n]'", "'out f32 grad_w[n]'"),
       "has out f32 grad_w[n], which must be `optional`"},
      {usual.with("", "'in f32 x[2 * n]'"),
       "has in f32 x[2 * n], which is not the size of in f32 x[n]"},
      {usual.with("'in f32 w[m]'", "'out f32 grad_w[n]'"),
       "has out f32 grad_w[n], which is not the size of in f32 w[m]"},
      {usual.with("'in f32 w[r, c]'", "'out f32 grad_w[c, r]'"),
       "has out f32 grad_w[c, r], whose extents are not in the order of in f32 w[r, c]"},
      {TwoKernels{.backward_keys = "args.gian.default = 1"}.with("'f32 gain'", "'f32 gian'"),
       "takes gian, which no call of f can set, and not gain"},
      {usual.with("'f32 a'", "'f64 a'"), "has no overload in which a is f32, as a may be"},
      {{.forward = "'in T x[n]', 'out f32 y[n]'",
        .forward_keys = "types.T = ['f32', 'f16']\nentry = 'f<{T}>'"},
       "has no overload in which grad_x is f16, as x may be"},
      {TwoKernels{.forward_keys = "args.a.default = 1", .backward_keys = "args.a.default = 2"}.with(
           "'f32 a'", "'f32 a'"),
       "has another default for a"},
      {TwoKernels{.forward_keys = "args.a.default = 1", .backward_keys = "args.a.min = 2"}.with(
           "'f32 a'", "'f32 a'"),
       "can't inherit a default: a"}};
  for (const auto& row : cases) {
    CHECK_REFUSED(row.first.read(), bad_manifest,
                  "plugin.toml:6:", "b, the backward of f, " + row.second);
  }
}

TEST_CASE("a kernel that changes what it is given can't have or be a backward") {
  for (const std::string buffer : {"inout f32 z[n]", "state f32 z[n]"}) {
    const std::string words =
        " can't have or be a backward, since it changes what it is given: " + buffer;
    CHECK_REFUSED(TwoKernels().with("'" + buffer + "'", "").read(), bad_manifest,
                  "plugin.toml:6:", "f" + words);
    CHECK_REFUSED(TwoKernels().with("", "'" + buffer + "'").read(), bad_manifest,
                  "plugin.toml:6:", "b" + words);
  }
}

TEST_CASE("backward names another kernel, and saved names outputs") {
  CHECK_REFUSED(TwoKernels{.name = "backward = 'other'"}.read(), bad_manifest,
                "plugin.toml:6:", "backward names 'other', which is not a kernel of this plugin");
  CHECK_REFUSED(TwoKernels{.name = "backward = ''"}.read(), bad_manifest,
                "plugin.toml:6:", "backward names ''");
  CHECK_REFUSED(TwoKernels{.name = "backward = 3"}.read(), bad_manifest,
                "plugin.toml:6:", "string");
  CHECK_REFUSED(TwoKernels{.name = "backward = 'f'"}.read(), bad_manifest,
                "plugin.toml:6:", "f, the backward of f, can't have a backward of its own");
  CHECK_REFUSED(TwoKernels{.name = "saved = ['y']"}.read(), bad_manifest,
                "plugin.toml:6:", "outputs are `saved` for a `backward`, but there is none");
  for (const std::string name : {"x", "z"}) {
    CHECK_REFUSED(
        TwoKernels{.forward_keys = "saved = ['" + name + "']"}.read(), bad_manifest,
        "plugin.toml:7:", "saved has '" + name + "', which is not an `out` of this kernel");
  }
}

TEST_CASE("a backward inherits each overload's defaults") {
  const TwoKernels kernels{
      "'in T x[n]', 'out T y[n]', 'T gain', 'i32 mode', 'f32 bare'",
      "'in T grad_y[n]', 'out T grad_x[n]', 'T gain', 'i32 mode', 'f32 bare'",
      "types.T = ['f32', 'f64']\nentry = 'f<{T}>'\nargs = { gain.default = 0.1, mode.default = 7 }",
      "types.T = ['f64', 'f32']\nentry = 'b<{T}>'\nargs.mode.default = 7"};
  const manifest::Manifest read = kernels.read();
  const std::vector<schema::Signature>& overloads = read.kernels[1].signatures;
  CHECK(default_of<double>(overloads[0], "gain") == 0.1);
  CHECK(default_of<float>(overloads[1], "gain") == 0.1F);
  CHECK(default_of<std::int32_t>(overloads[1], "mode") == 7);
  CHECK(overloads[0].find("bare")->default_value.empty());
}

TEST_CASE("a host is told the default that a backward inherits, even one that is a choice") {
  TwoKernels kernels = TwoKernels().with("'i32 mode', 'f32 bare'", "'i32 mode', 'f32 bare'");
  kernels.forward_keys = "args.mode = { choices = { near = 3, far = 9 }, default = 'far' }";
  const KernelInfo backward = manifest::describe(kernels.read().kernels[1]);
  CHECK(backward.parameters[2].default_value.integer() == 9);
  CHECK(!backward.parameters[3].default_value.has_value());
}

TEST_CASE("an overload of integers needs no backward") {
  const TwoKernels kernels{.forward = "'in T x[n]', 'out T y[n]'",
                           .forward_keys = "types.T = ['i32', 'f32']\nentry = 'f<{T}>'"};
  CHECK(gradients_of(kernels.read().kernels[0]) ==
        std::vector<std::string>{"y:grad_y", "x:grad_x"});
}

TEST_CASE("a pipeline may have another for its backward") {
  const std::string pipelines = R"toml([pipelines.f]
    params = ["in f32 x[n]", "out f32 y[n]", "f32 gain"]
    args.gain.default = 2
    steps = ["blas.scale(gain, x, y)"]
    backward = "b"
    [pipelines.b]
    params = ["in f32 grad_y[n]", "out f32 grad_x[n]", "f32 gain"]
    steps = ["blas.scale(gain, grad_y, grad_x)"])toml";
  const manifest::Manifest read = manifest::parse_pipelines(pipelines, "deploy.toml");
  CHECK(read.find("f")->backward.kernel == "b");
  CHECK(gradients_of(*read.find("f")) == std::vector<std::string>{"y:grad_y", "x:grad_x"});
  CHECK(default_of<float>(read.find("b")->signatures[0], "gain") == 2);
  CHECK_REFUSED(
      manifest::parse_pipelines(replace_all(pipelines, "grad_x", "grad_z"), "deploy.toml"),
      bad_config, "deploy.toml:5:", "takes grad_z");
}

}  // namespace
}  // namespace kerndock::test
