// The schemas that `kerndock new --from` infers, and those that it leaves loose.

#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using ByKernel = std::map<std::string, std::string>;

const std::string kernels_folder = KERNDOCK_SOURCE_FOLDER "/tests/cli/inference/";

/// What the comments before each kernel expect.
ByKernel expected_in(const std::string& file) {
  ByKernel expected;
  std::string words;
  const std::string source = read_file(kernels_folder + file);
  for (const std::string_view line : split(source, '\n')) {
    if (line.starts_with("// expect: ")) words = line.substr(11);
    if (line.starts_with("// | ")) words += line.substr(2);
    if (!line.starts_with("__global__")) continue;
    const std::string_view head = line.substr(0, line.find('('));
    expected[std::string(head.substr(head.rfind(' ') + 1))] = words;
  }
  return expected;
}

/// Each kernel's params, and then its keys and comments, parted as the expectations are. Whether
/// it is pointwise has a test of its own.
ByKernel tables_in(const std::string& manifest) {
  ByKernel tables;
  std::string* table = nullptr;
  for (const std::string_view line : split(manifest, '\n')) {
    if (line.starts_with("[kernels.")) {
      table = &tables[std::string(line.substr(9, line.size() - 10))];
    } else if (line.starts_with("  \"")) {
      *table += text("{}{}", table->empty() ? "" : ", ", line.substr(3, line.size() - 5));
    } else if (table != nullptr && !table->empty() && line.size() > 1 &&
               !line.starts_with("pointwise")) {
      *table += text(" | {}", line);
    }
  }
  return tables;
}

TEST_CASE_FIXTURE(Sandbox, "a draft has the directions, extents and geometry that the code shows") {
  const json report = json::parse(succeed("new p --json --from " + kernels_folder + "tight.cu"));
  CHECK(report["loose"] == json::array());
  CHECK(report["inferred"] == report["kernels"]);
  CHECK_FALSE(contains(read("p/plugin.toml"), "[*]"));
  ByKernel tables = tables_in(read("p/plugin.toml"));
  const ByKernel expected = expected_in("tight.cu");
  CHECK(tables.size() == expected.size());
  for (const auto& [name, schema] : expected) {
    CHECK(tables[name] == schema + " | overridable = true");
  }

  const auto run_it = [&](const std::string& call) { return succeed("run --plugins p " + call); };
  CHECK(run_it("forgot_const x=1,2,3 a=2") == "y = [2, 4, 6]\n");
  CHECK(run_it("matmul a=1,2;3,4 b=1;10") == "c = [[21], [43]]\n");
  CHECK_MENTIONS(kerndock("run --plugins p twice x=1,2").err, "requires n % block.x == 0");
  CHECK(run_it("pads y=zeros:258 n=254").ends_with("0, 7, 7]\n"));

  // Calls that are written for a loose draft.
  CHECK(run_it("twice x=1,2 --grid 1 --block 2") == "x = [2, 4]\n");
  CHECK(run_it("twice x=1,2,3 --grid 1 --block 2") == "x = [2, 4, 3]\n");
  CHECK(run_it("forgot_const x=1,2,3 y=0,0,9 a=2 n=2 --grid 40") == "y = [2, 4, 9]\n");
  CHECK(run_it("grid_stride x=1,2,3 y=1,1,1 n=3 --grid 1 --block 2") == "y = [2, 3, 4]\n");
  CHECK(run_it("fixed_block x=1,2 n=2 --grid 1 --block 2") == "x = [2, 3]\n");
  CHECK(run_it("one_block x=1,2 --grid 1 --block 2") == "x = [2, 3]\n");
  CHECK(run_it("block_sums x=1,2,3,4 sums=0,0 n=4 --grid 2 --block 2 --shared 8") ==
        "sums = [3, 7]\n");
  write("y.csv", "0\n0\n9\n");
  const std::string from_file = "forgot_const x=1,2,3 y=@y.csv a=2 n=2 --grid 1";
  CHECK(run_it(from_file) == "y = [2, 4, 9]\n");
  run_it(from_file + " y=@saved.csv");
  CHECK(read("saved.csv") == "2.0\n4.0\n9.0\n");
  CHECK(read("y.csv") == "0\n0\n9\n");
}

TEST_CASE_FIXTURE(Sandbox,
                  "a kernel stays loose, and says why, if its code or check leaves a doubt") {
  const json report = json::parse(succeed("new p --json --from " + kernels_folder + "loose.cu"));
  CHECK(report["inferred"] == json::array());
  const std::string manifest = read("p/plugin.toml");
  CHECK_FALSE(contains(manifest, "overridable"));
  ByKernel tables = tables_in(manifest);
  ByKernel expected = expected_in("loose.cu");
  CHECK(report["loose"].size() == expected.size());
  for (const json& loose : report["loose"]) {
    const std::string name = loose["kernel"].get<std::string>().substr(2);
    const std::string reason = loose["reason"];
    INFO(name);
    const std::vector<std::string_view> parts = split(expected[name], '|');
    CHECK(tables[name] == trim(parts.at(0)));
    CHECK_MENTIONS(reason, std::string(trim(parts.at(1))));
    CHECK_MENTIONS(manifest, "# Loose: " + reason);
  }
}

TEST_CASE_FIXTURE(Sandbox, "each kernel of a PTX file is inferred on its own merits") {
  write("k.ptx", read_file(KERNDOCK_SOURCE_FOLDER "/plugins/examples/vector_add.ptx") + R"ptx(
    .visible .entry exactly(.param .u64 out) .reqntid 48 {
      .reg .u32 i;
      .reg .u64 place;
      mov.u32 i, %tid.x;
      ld.param.u64 place, [out];
      mad.wide.u32 place, i, 4, place;
      st.global.u32 [place], i;
      ret;
    }
    .visible .entry endless(.param .u64 out) {
      .reg .u64 place;
      ld.param.u64 place, [out];
    again:
      st.global.u32 [place], 1;
      bra again;
    })ptx");
  CHECK_MENTIONS(succeed("new p --from k.ptx"), "inferred: p.vector_add, p.exactly\n",
                 "loose: p.endless: ", "doesn't end");
  ByKernel tables = tables_in(read("p/plugin.toml"));
  CHECK_MENTIONS(tables["vector_add"], "in f32 b[n], out f32 out[n], i32 n | threads = \"n\"");
  CHECK_MENTIONS(tables["exactly"], "out i32 out[48] | grid = 1 | block = 48");
  CHECK_MENTIONS(read("p/plugin.toml"), "were inferred", "To tighten");
}

TEST_CASE_FIXTURE(Sandbox,
                  "nothing is inferred with --no-infer, or with no PTX, which is said once") {
  write("k.cu", "__global__ void a(int* x) { *x = 1; }\n__global__ void b(int* x) { *x = 2; }");
  const Result unasked = kerndock("new unasked --from k.cu --no-infer");
  CHECK(unasked.err.empty());
  const Result unable = kerndock("new unable --from k.cu --cpu-only");
  CHECK(unable.err ==
        "kerndock: warning: every schema is loose: they are inferred from PTX, which takes nvcc\n");
  CHECK_FALSE(contains(unasked.out + unable.out, "loose"));
  for (const std::string folder : {"unasked", "unable"}) {
    CHECK(tables_in(read(folder + "/plugin.toml")) ==
          ByKernel{{"a", "inout i32 x[*]"}, {"b", "inout i32 x[*]"}});
    CHECK_FALSE(contains(read(folder + "/plugin.toml"), "inferred"));
  }
}

}  // namespace
}  // namespace kerndock::test
