// Files that users stored with earlier releases.

#include "base/system.hpp"
#include "base/text.hpp"
#include "image/plugin_tables.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

void check_release_0_1(const Sandbox& box, const std::string& config) {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.1", box / "", fs::copy_options::recursive);
  const auto run = [&](const std::string& call) {
    return box.succeed("run " + call + " --config " + config);
  };
  CHECK(run("sums x=1,2;3,4 --global gain=10") == "sums = [30, 70]\nlengths = [2, 2]\n");
  CHECK(run("sums x=zeros:1,100 T=f64 lengths=null") == "sums = [0]\n");
  CHECK(run("four_times x=1,2") == "out = [4, 8]\n");
  CHECK(box.read("kerndock.log").empty());
  CHECK_MENTIONS(box.read("trace.json"), "stored.four_times");
}

void check_release_0_2(const Sandbox& box, const std::string& plugin) {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.2", box / "", fs::copy_options::recursive);
  CHECK(box.succeed("run column_sums x=1,2,3;4,5,6 --plugins " + plugin) == "sums = [5, 7, 9]\n");
}

void check_release_0_5(const Sandbox& box, const std::string& plugin) {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.5", box / "", fs::copy_options::recursive);
  const std::string run = "run --plugins " + plugin;
  const std::string shade = run + " shade image=255,0 height=1 x=0.25,0.75,2";
  CHECK(box.succeed(shade + " bias=1.5 --global gain=4") == "out = [5.5, 1.5, 1.5]\n");
  const Result unset = box.kerndock(shade + " bias=null");
  CHECK(unset.out == "out = [1, 0, 0]\n");
  CHECK_MENTIONS(unset.err, "warning", "gain");
  const Result tile = box.kerndock(run + " first a=1,2,3,4 m=1");
  CHECK_MENTIONS(tile.out + tile.err, environment("KERNDOCK_DEVICE") == "cpu"
                                          ? "a tensor map is in a private format"
                                          : "out = [1, 2, 3, 4, nan, nan, nan, nan]");
}

void check_release_0_6(const Sandbox& box, const std::string& config) {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.6", box / "", fs::copy_options::recursive);
  CHECK(box.succeed("run twice x=1,2 --config " + config) == "out = [-11, -22]\n");
  CHECK_MENTIONS(box.succeed("list --implements filter --config " + config), "kept.chain",
                 "2020-01-02", "Gain");
}

void check_release_0_7(const Sandbox& box, const std::string& options) {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.7", box / "", fs::copy_options::recursive);
  CHECK(box.succeed("run square x=1,2 " + options) == "y = [3, 12]\nslope = [2, 4]\n");
  CHECK(box.succeed("run square_backward grad_y=1,10 slope=2,4 " + options) ==
        "grad_x = [6, 120]\n");
  CHECK_MENTIONS(box.succeed("inspect sloped " + options), "backward: square_backward",
                 "saved for it: slope");
}

TEST_CASE_FIXTURE(Sandbox, "a pointwise source plugin from 0.9 works") {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.9", *this / "", fs::copy_options::recursive);
  CHECK(succeed("run halve x=2,4,6 --plugins source") == "x = [1, 2, 3]\n");
}

TEST_CASE_FIXTURE(Sandbox, "a deployment that isolates, from 0.8, works") {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.8", *this / "");
  CHECK(succeed("run saxpy a=2 x=1 y=10 --config isolate.toml") == "out = [12]\n");
  CHECK_MENTIONS(succeed("list --config isolate.toml"), "blas.so  # isolated");
  CHECK_MENTIONS(succeed("config --config isolate.toml"), "timeout = \"90s\"", "spare_workers = 1",
                 "exact_blame = false");
}

TEST_CASE_FIXTURE(Sandbox, "a source plugin with a backward from 0.7 works") {
  check_release_0_7(*this, "--plugins source");
}

TEST_CASE_FIXTURE(Sandbox, "a signed source plugin and a pipeline from 0.6 work") {
  check_release_0_6(*this, "source.toml");
}

TEST_CASE_FIXTURE(Sandbox, "a source plugin from 0.2 works") { check_release_0_2(*this, "source"); }

TEST_CASE_FIXTURE(Sandbox, "a source plugin, a config and a lock from 0.1 work") {
  check_release_0_1(*this, "source.toml");
}

TEST_CASE_FIXTURE(Sandbox, "a manifest from 0.4 that asks for CPU code from source works") {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.4", *this / "", fs::copy_options::recursive);
  CHECK(succeed("run arch --plugins from_source --device cpu") == "out = [900]\n");
}

TEST_CASE_FIXTURE(Sandbox, "a source plugin from 0.5 works" *
                               doctest::skip(contains(KERNDOCK_BUILD_OPTIONS, "--cpu-only"))) {
  check_release_0_5(*this, "source");
}

#ifdef __x86_64__
TEST_CASE_FIXTURE(Sandbox, "what 0.10 tuned is in force: built in, and from its tuning file") {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.10", *this / "", fs::copy_options::recursive);
  CHECK(succeed("run count n=4 --config deploy.toml") == "x = [1, 2, 3, 4]\neach = [4]\n");
  CHECK_MENTIONS(succeed("run count n=64 --config deploy.toml"), "each = [8]");
  CHECK_MENTIONS(succeed("run count n=3 --config deploy.toml"), "each = [1]");
  write("source.toml", "[plugins]\npaths = ['source']\ntuning = 'tuning.toml'");
  CHECK(!contains(succeed("config --config source.toml"), "unused"));
  CHECK_MENTIONS(succeed("tune --shapes shapes.toml --config deploy.toml --budget 0"), "n = 8");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that 0.9 built keeps its promise, and its PTX's origin") {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.9", *this / "", fs::copy_options::recursive);
  CHECK(succeed("run halve x=2,4,6 --config off.toml") == "x = [1, 2, 3]\n");
  CHECK_MENTIONS(succeed("config --config off.toml"), "graphs.optimize = false");
  CHECK_MENTIONS(succeed("check promised.so --strict"), "1 passed");
  const auto images = image::read_tables_from_file(read("promised.so")).images;
  CHECK(images.at(1).is_origin_of(images.at(0)));
  CHECK(images.at(1).assembled_with == "-maxrregcount=40");
}

TEST_CASE_FIXTURE(Sandbox, "an installed plugin from 0.7 works by its lock, or is turned off") {
  check_release_0_7(*this, "--config on.toml");
  CHECK_MENTIONS(kerndock("run saxpy --config on.toml").err, "no kernel called 'saxpy'");
  CHECK_MENTIONS(kerndock("run square x=1 --config off.toml").err, "no kernel called 'square'");
  write("site/pkg/sloped.so", read("site/pkg/sloped.so") + " ");
  CHECK_MENTIONS(kerndock("run square x=1 --config on.toml").err, "SHA-256");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that 0.6 built and signed works") {
  check_release_0_6(*this, "built.toml");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that 0.5 built works") {
  check_release_0_5(*this, "shaped.so");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that 0.4 translated works, with its rules and its reasons") {
  write("translated.so", read_file(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.4/translated.so"));
  const std::string run = "run --plugins translated.so --device cpu ";
  CHECK(succeed(run + "reverse x=1,2,3") == "x = [3, 2, 1]\n");
  CHECK(succeed(run + "reverse x=1,2,3 --grid 1 --block 3") == "x = [3, 2, 1]\n");
  CHECK_MENTIONS(kerndock(run + "reverse x=1 --grid 1 --block 65").err, "the limit is 64");
  CHECK_MENTIONS(kerndock(run + "rank").err, "no CPU code", "%cluster_ctarank");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that 0.1 built works") {
  check_release_0_1(*this, "built.toml");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that 0.2 built, whose host function passes arrays, works") {
  check_release_0_2(*this, "arrays.so --device cpu");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin with the checksum of 0.3 works, and its damage is seen") {
  const std::string library = read_file(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.3/summed.so");
  const std::string call = "run twice x=1,2 --plugins summed.so --device cpu";
  write("summed.so", library);
  CHECK(succeed(call) == "out = [2, 4]\n");
  write("summed.so", replace_all(library, "threads = \"n\"", "threads = \"1\""));
  CHECK_MENTIONS(kerndock(call).err, "its checksum is wrong");
}
#endif

}  // namespace
}  // namespace kerndock::test
