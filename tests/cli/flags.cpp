// Drafting a file that needs include folders, macros or flags, on the device in KERNDOCK_DEVICE.

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

struct WithProject : Sandbox {
  WithProject() {
    write("src/k.cu", "#include <scale.cuh>\n#include <near.h>\n");
    write("src/sub/near.h", "#include \"../../far.h\"");
    write("far.h", "__global__ void first(float* out) { *out = FIRST; }");
    write("inc/scale.cuh", "__global__ void scale(float* values) { *values *= FACTOR; }");
    write("pre.h", "#define FIRST 5");
  }

  /// One entry for each command, in the folder `build`.
  void write_database(const std::vector<std::string>& commands,
                      const std::string& file = "../src/k.cu") const {
    std::vector<std::string> entries;
    for (const std::string& command : commands) {
      entries.push_back(text(R"({{"directory": {}, "file": "{}", {}}})",
                             json_string((*this / "build").native()), file, command));
    }
    write("build/compile_commands.json", "\xEF\xBB\xBF[\r\n" + join(entries, ",\r\n") + "]\r\n");
  }

  const std::string flags = " -I inc -Isrc/sub --flag -include --flag=pre.h";
  const std::string call = " values=3 --grid 1 --block 1";
};

TEST_CASE_FIXTURE(WithProject,
                  "a file runs with its flags, and again when they or a header change") {
  const std::string line = "KERNDOCK_LOG=info run -DFACTOR=9 src/k.cu:scale" + flags + call;
  CHECK(succeed(line + " -D FACTOR=2") == "values = [6]\n");
  CHECK_FALSE(contains(kerndock(line + " -D FACTOR=2").err, "compiling"));
  CHECK(succeed(line) == "values = [27]\n");
  write("inc/scale.cuh", "__global__ void scale(float* values) { *values += FACTOR; }");
  CHECK(succeed(line) == "values = [12]\n");
}

TEST_CASE_FIXTURE(WithProject, "a draft keeps its flags, and runs from any folder") {
  succeed("new deep/p --from src/k.cu -DFACTOR=2" + flags + " -- --use_fast_math -x cu");
  CHECK_MENTIONS(read("deep/p/plugin.toml"), "[kernels.first]",
                 KERNDOCK_HAS_TOOLKIT ? "inout f32 values[1]" : "inout f32 values[*]",
                 R"(include = ["../../inc", "sub", "../../src/sub"])", R"(defines = ["FACTOR=2"])",
                 R"(flags = ["--use_fast_math", "-include=../../pre.h"])");
  const Result result = kerndock("run scale --plugins ../deep/p" + call, {"env", "-C", "inc"});
  CHECK_MESSAGE(result.out == "values = [6]\n", result.err);
}

TEST_CASE_FIXTURE(WithProject, "a draft reads a header once, though two paths lead to it") {
  write("src/k.cu",
        "#include <src/once.h>\n#include \"once.h\"\n#include HIDDEN\n#include <inc/scale.cuh>");
  write("src/once.h", "#pragma once\nconstexpr int FACTOR = 7;");
  write("src/sub/hidden.h", "");
  succeed("new p --from src/k.cu -I. -Isrc/sub -DHIDDEN=\"hidden.h\"");
  CHECK_FALSE(fs::exists(*this / "p/once.h"));
  CHECK(succeed("run scale --plugins p" + call) == "values = [21]\n");
}

TEST_CASE_FIXTURE(WithProject, "flags come from a build's database, and typed ones come after") {
  write("build/includes.rsp", "-I../inc -I\"../src/sub\"\n");
  write_database(
      {R"x("command": "ccache nvcc -ccbin ./gone -DFACTOR=2 -DFIRST=\"(1 + 1)\" --options-file includes.rsp -arch=sm_52 -c ../src/k.cu -o a.o")x",
       R"x("arguments": ["nvcc", "-DFACTOR=2", "-DFIRST=(1 + 1)", "-I", "../inc", "-I../src/sub", "-o", "b.o"])x",
       R"("command": "")"});
  CHECK(succeed("run src/k.cu:scale -DFACTOR=4 -p build" + call) == "values = [12]\n");
  succeed("new p --from src/k.cu --cpu-only --compile-commands build/compile_commands.json");
  CHECK_MENTIONS(read("p/plugin.toml"), R"x(defines = ["FACTOR=2", "FIRST=(1 + 1)"])x");
}

TEST_CASE_FIXTURE(WithProject, "a database that doesn't settle a file's flags is refused") {
  const auto complaint = [&] {
    const Result result = kerndock("new p --from src/k.cu -p build");
    CHECK(result.status == 1);
    return result.err;
  };
  write_database({R"("command": "nvcc -DA=1")", R"("command": "nvcc -DA=2")"});
  CHECK_MENTIONS(complaint(), "compile_commands.json", "several ways", "-DA=1", "-DA=2");
  write_database({R"("command": "nvcc")"}, "/moved/k.cu");
  CHECK_MENTIONS(complaint(), "no command for src/k.cu", "/moved/k.cu");
  write_database({R"("output": "k.o")"});
  CHECK_MENTIONS(complaint(), "entry 1", "'command' not found");
  for (const auto& [json, cause] : std::vector<std::pair<std::string, std::string>>{
           {"[]", "no command for"},
           {"{}", "array of objects"},
           {"[1]", "array of objects"},
           {"[{\n", "line 2"},
           {R"([{"a":)" + std::string(100, '['), "64 deep"}}) {
    write("build/compile_commands.json", json);
    CHECK_MENTIONS(complaint(), cause);
  }
  fs::resize_file(*this / "build/compile_commands.json", (std::size_t{256} << 20) + 1);
  CHECK_MENTIONS(complaint(), "limit of 268435456 bytes");
  CHECK_FALSE(fs::exists(*this / "p"));
}

TEST_CASE_FIXTURE(WithProject, "a file that lacks a header or a macro is told how to get it") {
  CHECK_MENTIONS(kerndock("new p --from src/k.cu").err, "scale.cuh", "-I DIR");
  CHECK_MENTIONS(kerndock("run src/k.cu:scale" + flags + call).err, "FACTOR", "-D NAME");
}

TEST_CASE_FIXTURE(Sandbox, "flags are refused where nothing would be compiled with them") {
  for (const char* line : {"run saxpy -DA", "bench k.ptx:k -I inc", "new p --flag=-G",
                           "new p --from k.cubin -p build"}) {
    const Result result = kerndock(line);
    CHECK(result.status == 2);
    CHECK_MENTIONS(result.err, "only for", "FILE.cu");
  }
  CHECK(kerndock("new p q").status == 2);
}

}  // namespace
}  // namespace kerndock::test
