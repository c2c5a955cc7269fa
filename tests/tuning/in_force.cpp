// Which configuration a call gets from a tuning file.

#include <array>

#include "planted.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(Planted, "a call gets the choice for the nearest size, if it fits that") {
  choose(4, 16);
  choose(1, 4096);
  const Runtime runtime(config);
  for (int turn = 0; turn < 2; ++turn) {
    CHECK(tile_for(runtime, 16) == 4);
    CHECK(tile_for(runtime, 16) == 4);
    CHECK(tile_for(runtime, 18) == 1);
    CHECK(tile_for(runtime, 200) == 4);
    CHECK(tile_for(runtime, 400) == 1);
    CHECK(tile_for<int>(runtime, 16) == 1);
  }
  CHECK(log.empty());
}

TEST_CASE_FIXTURE(Planted, "a choice that breaks a limit of the device falls back to the default") {
  choose(2048, 2048);
  CHECK(tile_for(Runtime(config), 2048) == 1);
}

TEST_CASE_FIXTURE(Planted, "an exact choice is for no other size") {
  config::TunedEntry entry = choose(4, 16);
  entry.is_exact = true;
  add(entry);
  const Runtime runtime(config);
  CHECK(tile_for(runtime, 16) == 4);
  CHECK(tile_for(runtime, 20) == 1);
}

TEST_CASE_FIXTURE(Planted, "another model's choice stands in only where this one has none") {
  config::TunedEntry entry = choose(4, 16);
  fs::remove(config.tuning_file);
  entry.device = "another model";
  add(entry);
  CHECK(tile_for(Runtime(config), 16) == 4);
  choose(1, 4096);
  CHECK(tile_for(Runtime(config), 16) == 1);

  fs::remove(config.tuning_file);
  entry.arch = "sm_52";
  add(entry);
  CHECK(tile_for(Runtime(config), 16) == 1);
}

TEST_CASE_FIXTURE(Planted, "a tuned call has the globals that are set, before it loads and after") {
  choose(4, 16);
  for (const bool is_isolated : {false, true}) {
    if (is_isolated) config.isolate = {"planted"};
    const Runtime runtime(config);
    runtime.thread_stream().set_global("weight", 3);
    CHECK(tile_for(runtime, 16, 3.0F) == 4);
    runtime.thread_stream().set_global("weight", 5);
    CHECK(tile_for(runtime, 16, 5.0F) == 4);
    CHECK(tile_for(runtime, 17, 5.0F) == 1);
  }
}

TEST_CASE_FIXTURE(Planted, "a graph's call is tuned, and follows a change of its sizes") {
  choose(4, 16);
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.upload(std::vector<float>(16, 7));
  const Buffer<float> y = stream.allocate<float>(16);
  const Buffer<int> ran = stream.allocate<int>(1);
  Graph graph = stream.record([&] { stream.dispatch("weigh", x, y, ran); });
  for (const int n : {16, 15, 12}) {
    graph.set(0, arg("x", x.slice(0, n)), arg("y", y.slice(0, n)));
    stream.fill(y, 0);
    stream.replay(graph);
    CHECK(stream.download(ran)[0] == (n % 4 == 0 ? 4 : 1));
    CHECK(stream.download(y.slice(0, n)) == std::vector<float>(n, 7));
  }
}

TEST_CASE_FIXTURE(Planted, "a step is tuned, and its call is noted once") {
  choose(4, 16);
  config.shapes_file = *this / "shapes.toml";
  config.pipelines = R"toml([pipelines.through]
params = ["in f32 x[n]", "out f32 y[n]", "out i32 ran[1]"]
steps = ["weigh(x, y, ran)"])toml";
  for (int run = 0; run < 2; ++run) {
    std::vector<float> y(16);
    std::vector<int> ran(1);
    Runtime(config).dispatch("through", std::vector<float>(16, 1), y, ran);
    CHECK(ran[0] == 4);
  }
  CHECK(read("shapes.toml") ==
        "\n[[calls]]\nkernel = \"planted.weigh\"\nsizes = [\"T=f32\", \"n=16\"]\nscalars = []\n");
}

TEST_CASE_FIXTURE(Planted, "a stale choice is passed over, with one warning") {
  choose(4, 16);
  SUBCASE("the source") { edit("planted/weigh.cu", "room[i] * weight", "weight * room[i]"); }
  SUBCASE("the geometry") { edit("planted/plugin.toml", "max(1, n / TILE)", "max(n / TILE, 1)"); }
  SUBCASE("the hints") { edit("planted/plugin.toml", "check = { ", "check = { tolerance = 0, "); }
  SUBCASE("the list") { edit("planted/plugin.toml", "[1, 4, 2048]", "[1, 8]"); }
  SUBCASE("the entry itself") { edit("tuning.toml", "TILE = 4", "TILE = 2048"); }
  const Runtime runtime(config);
  CHECK(tile_for(runtime, 16) == 1);
  CHECK(tile_for(runtime, 32) == 1);
  CHECK_MENTIONS(log, "planted.weigh", "stale", "tuning.toml:4");
  CHECK(std::ranges::count(log, '\n') == 1);
}

TEST_CASE_FIXTURE(Planted, "a choice outlasts changes that leave its code alone") {
  choose(4, 16);
  edit("planted/plugin.toml", "[1, 4, 2048]", "[1, 2, 4]");
  edit("planted/plugin.toml", "1.0.0", "1.1.0");
  edit("planted/update.cu", "2 * sum", "sum + sum");
  for (const char* file : {"tuning.toml", "planted/weigh.cu", "planted/plugin.toml"}) {
    write(file, "\xEF\xBB\xBF" + replace_all(read(file), "\n", "\r\n"));
  }
  CHECK(tile_for(Runtime(config), 16) == 4);
}

TEST_CASE_FIXTURE(Planted, "a reload takes the file as it is now, unless that is broken") {
  choose(1, 16);
  const Runtime runtime(config);
  runtime.thread_stream().set_global("weight", 3);
  CHECK(tile_for(runtime, 16, 3.0F) == 1);
  CHECK(runtime.reload().replaced.empty());
  choose(4, 16);
  CHECK(runtime.reload().replaced == std::vector<std::string>{"planted"});
  CHECK(tile_for(runtime, 16, 3.0F) == 4);
  write("tuning.toml", "version = 2");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "tuning.toml:1", "version 2");
  CHECK(tile_for(runtime, 16, 3.0F) == 4);
  CHECK_REFUSED(Runtime(config), bad_config, "version 2");
  fs::remove(config.tuning_file);
  CHECK_REFUSED(Runtime(config), bad_config, "is not there");
}

TEST_CASE_FIXTURE(Planted,
                  "a tuned block gives way to the caller's, and changes no output's size") {
  write_plugin("blocks", R"toml([kernels.width]
source = "k.cu"
params = ["out i32 width[1]", "i32 n"]
threads = "n"
[kernels.counts]
source = "k.cu"
entry = "width"
params = ["out zeroed i32 width[grid.x]", "i32 n"]
threads = "n")toml",
               "__global__ void width(int* out, int) { *out = blockDim.x; }");
  config.plugin_paths = {*this / "blocks"};
  const Runtime plain(config);
  for (const char* name : {"width", "counts"}) {
    add(tuned_entry(plain, name, {name, {{}, {64}}}, {{"n", 64}}));
  }
  const Runtime runtime(config);
  const auto width = [&](const char* name, int n, const Launch& launch = {}) {
    std::vector<int> out(4);
    runtime.dispatch(name, launch, out, n);
    return out[0];
  };
  CHECK(width("width", 100) == 64);
  CHECK(width("width", 100, {.block = {32}}) == 32);
  CHECK(width("width", 100) == 64);
  CHECK(width("counts", 64) == 64);
  CHECK(width("counts", 100) == 256);
}

TEST_CASE_FIXTURE(Planted, "buffers that overlap, or suit only the default, get the default") {
  write_plugin("places", R"toml([kernels.k]
source = "k.cu"
params = ["in bytes<16> x[1]", "out i32 y[1]"]
constants = { ALIGN = [4, 16] }
may_overlap = true
grid = 1
block = 1)toml",
               R"(struct alignas(ALIGN) Four { int values[4]; };
__global__ void k(const Four*, int* y) { *y = ALIGN; })");
  config.plugin_paths = {*this / "places"};
  add(tuned_entry(Runtime(config), "k", {"k", {{{"ALIGN", 16}}}}, {}));
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const Buffer<int> all = stream.allocate<int>(8);
  const auto alignment = [&](int x_at, int y_at) {
    stream.dispatch("k", runtime.wrap<std::array<int, 4>>(all.data() + x_at, {1}),
                    all.slice(y_at, 1));
    return stream.download(all)[y_at];
  };
  for (int turn = 0; turn < 2; ++turn) {
    CHECK(alignment(0, 7) == 16);
    CHECK(alignment(1, 7) == 4);
    CHECK(alignment(0, 3) == 4);
  }
}

TEST_CASE_FIXTURE(Planted, "a call in place is tuned only for the pairs that a search tries") {
  write_plugin("pairs", R"toml([kernels.k]
source = "k.cu"
params = ["in i32 x[1]", "inout i32 sum[1]", "out i32 y[1]"]
constants = { N = [1, 2] }
in_place = true
grid = 1
block = 1)toml",
               "__global__ void k(const int*, int*, int* y) { *y = N; }");
  config.plugin_paths = {*this / "pairs"};
  add(tuned_entry(Runtime(config), "k", {"k", {{{"N", 2}}}}, {}));
  const Runtime runtime(config);
  std::vector<int> a(1);
  std::vector<int> b(1);
  runtime.dispatch("k", a, b, a);
  CHECK(a[0] == 2);
  runtime.dispatch("k", b, b, a);
  CHECK(a[0] == 1);
}

TEST_CASE_FIXTURE(Planted, "kernels of one file may give a constant different defaults") {
  const auto table = [](const char* name, const char* constants) {
    return text(
        "[kernels.{}]\nsource = 'k.cu'\nentry = 'k'\nparams = ['out i32 x[1]']\n"
        "grid = 1\nblock = 1\n{}\n",
        name, constants);
  };
  const std::string tables = table("none", "") + table("two", "constants = { N = [2, 3] }") +
                             table("minus", "constants = { N = [-3, 2] }");
  write_plugin("apart", tables, "__global__ void k(int* x) { *x = 10-N; }");
  config.plugin_paths = {*this / "apart"};
  const auto result = [&](const char* name) {
    std::vector<int> x(1);
    Runtime(config).dispatch(name, x);
    return x[0];
  };
  CHECK(result("two") == 8);
  CHECK(result("none") == 8);
  CHECK(result("minus") == 13);
  write("apart/k.cu", "__device__ int sum;\n__global__ void k(int* x) { *x = sum += N; }");
  CHECK_REFUSED(result("minus"), bad_manifest, "can't be compiled apart", "the variable sum");
  write("apart/k.cu", "#define N 5\n" + read("apart/k.cu"));
  CHECK_REFUSED(result("two"), build_failed, "N is a constant of the manifest");
  write("apart/k.cu", read("apart/k.cu") + "\n#undef N\n");
  CHECK_REFUSED(result("two"), build_failed, "N is a constant of the manifest");
}

}  // namespace
}  // namespace kerndock::test
