// `kerndock header`, as a command. tests/typed makes calls through what it writes.

#include <nlohmann/json.hpp>

#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

constexpr const char* scalar_kernel = "[kernels.k]\nsource = 'k.cu'\nparams = ['f32 a']\n";

TEST_CASE_FIXTURE(Sandbox, "a plugin's name and its folder give the same header") {
  succeed("header blas -o new/folder/a.hpp");
  fs::create_directory_symlink(KERNDOCK_SOURCE_FOLDER "/plugins/blas", *this / "source");
  succeed("header source -o b.hpp");
  CHECK(read("new/folder/a.hpp") == read("b.hpp"));
  CHECK_MENTIONS(read("b.hpp"), "namespace blas {", "void saxpy(");
}

TEST_CASE_FIXTURE(Sandbox, "a header's namespace keeps clear of the C library, or is given") {
  write_plugin("gamma", scalar_kernel, "");
  const auto report = nlohmann::json::parse(succeed("header gamma -o g.hpp --json"));
  CHECK(report["namespace"] == "gamma_");
  CHECK(report["kernels"][0] == "gamma.k");
  succeed("header gamma -o g.hpp --namespace my::gamma");
  CHECK_MENTIONS(read("g.hpp"), "namespace my::gamma {");
  for (const std::string wrong : {"class", "a::", "a:b", "std", "x{}"}) {
    CHECK_MENTIONS(kerndock("header gamma -o g.hpp --namespace " + wrong).err, "can't name");
  }
}

TEST_CASE_FIXTURE(Sandbox, "only a plugin's name needs the deployment") {
  write_plugin("mine", scalar_kernel, "");
  write("bad.toml", "[plugins");
  const std::vector<std::string> broken{"KERNDOCK_CONFIG=bad.toml"};
  CHECK(kerndock("header mine -o m.hpp", broken).status == 0);
  CHECK_MENTIONS(kerndock("header blas -o b.hpp", broken).err, "bad.toml");
}

TEST_CASE_FIXTURE(Sandbox, "a header that can't be written loses nothing") {
  write_plugin("mine", scalar_kernel, "");
  write("old.hpp", "old");
  CHECK_MENTIONS(kerndock("header bals -o old.hpp").err, "did you mean blas?");
  CHECK_MENTIONS(kerndock("header gone.so -o old.hpp").err, "gone.so");
  CHECK(read("old.hpp") == "old");
  CHECK_MENTIONS(kerndock("header mine -o mine/plugin.toml").err, "would replace");
  CHECK_MENTIONS(read("mine/plugin.toml"), "kernels.k");
}

}  // namespace
}  // namespace kerndock::test
