// Plugins that were not made by `kerndock build`: copies of the hand-written one, each changed.

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

constexpr const char* sdk_headers = KERNDOCK_SOURCE_FOLDER "/sdk/include";

struct ByHand : Sandbox {
  void build_with(std::string_view from, std::string_view to) const {
    const std::string source =
        read_file(KERNDOCK_SOURCE_FOLDER "/tests/plugins/by_hand/version1.c");
    REQUIRE(contains(source, from));
    write("plugin.c", replace_all(source, from, to));
    const Result result =
        run({"cc", "-shared", "-fPIC", "-I", sdk_headers, "plugin.c", "-o", "plugin.so"});
    REQUIRE_MESSAGE(result.status == 0, result.err);
  }

  /// Has the host function dispatch `count_from` through the raw ABI, after `change` has run. It
  /// prints what the kernel wrote, or fails with the runtime's message.
  [[nodiscard]] Result dispatch_after(const std::string& change) const {
    build_with(R"(call->log(call, KERNDOCK_LOG_WARN, "about to refuse");)", R"(
      int printf(const char*, ...);
      int32_t start = 3, written[2] = {0};
      struct { kerndock_geometry known; int64_t later; } geometry =
          {{.size = 64, .shared_bytes = -1}};
      struct { kerndock_value known; int64_t later; } out =
          {{72, KERNDOCK_VALUE_BUFFER, "i32", written, 2}};
      kerndock_value first = {72, KERNDOCK_VALUE_SCALAR, "i32", &start, 1};
      const kerndock_value* values[] = {&first, &out.known};
      )" + change + R"(;
      const char* error = call->dispatch(call, "count_from", &geometry.known, values, 2);
      if (error != NULL) return call->fail(call, error), 1;
      return printf("%d %d\n", written[0], written[1]), 0;)");
    return kerndock("run refuse --plugins plugin.so");
  }

  [[nodiscard]] Result count() const {
    return kerndock("run count_from first=3 n=2 --plugins plugin.so");
  }
};

TEST_CASE_FIXTURE(ByHand, "a plugin that claims a later ABI is refused, with both versions") {
  build_with("kerndock-abi 1\\n", "kerndock-abi 7\\n[from_the_future]\\n");
  CHECK_MENTIONS(count().err, "needs plugin ABI version 7, but this runtime has version 1");
  build_with(".abi_version = 1", ".abi_version = 8");
  CHECK_MENTIONS(count().err, "needs plugin ABI version 8, but this runtime has version 1");
}

TEST_CASE_FIXTURE(ByHand,
                  "fields past a struct's size are zero, and unknown images are passed over") {
  build_with(".size = 64, .name = \"refuse\"", ".size = 56, .name = \"refuse\"");
  CHECK_MENTIONS(kerndock("run refuse --plugins plugin.so").err, "gives no function");
  build_with("KERNDOCK_IMAGE_PTX", "99");
  CHECK(count().out == "out = [3, 4]\n");
}

TEST_CASE_FIXTURE(ByHand, "a host function's geometry of four axes is refused") {
  for (const std::string axes : {"grid_axes", "block_axes"}) {
    CHECK_MENTIONS(dispatch_after("geometry.known." + axes + " = 4").err,
                   "version1.refuse: a grid or a block has up to 3 axes, not 4");
  }
}

TEST_CASE_FIXTURE(ByHand, "a host function's values are read only as far as their size") {
  CHECK_MENTIONS(dispatch_after("out.known.size = 40, out.known.rank = 99").out, "3 4\n");
  CHECK_MENTIONS(dispatch_after("out.known.rank = 99").err, "a buffer has no shape");
}

TEST_CASE_FIXTURE(ByHand, "a host function's later structs are refused if they use later fields") {
  CHECK_MENTIONS(dispatch_after("out.known.size = 80, geometry.known.size = 72").out, "3 4\n");
  CHECK_MENTIONS(dispatch_after("out.known.size = 80, out.later = 1").err,
                 "arguments[1]: this kerndock_value is from a later release");
  CHECK_MENTIONS(dispatch_after("geometry.known.size = 72, geometry.later = 1").err,
                 "this kerndock_geometry is from a later release");
  CHECK_MENTIONS(dispatch_after("first.kind = 99").err, "99 is not a kind of value");
}

TEST_CASE_FIXTURE(ByHand, "an unresolved symbol gives the loader's own message") {
  build_with("{ return &plugin; }", "{ void nowhere(void); nowhere(); return &plugin; }");
  const Result result = count();
  CHECK(result.status == 1);
  CHECK_MENTIONS(result.err, "version1.count_from: can't load",
                 "plugin.so: undefined symbol: nowhere");
}

TEST_CASE_FIXTURE(ByHand, "listing and inspecting run none of a plugin's code") {
  build_with(
      "#include <string.h>",
      "#include <string.h>\n#include <stdio.h>\n"
      "__attribute__((constructor)) static void mark(void) { fclose(fopen(\"ran\", \"w\")); }");
  CHECK_MENTIONS(succeed("list --plugins plugin.so"), "version1.count_from");
  CHECK_MENTIONS(succeed("inspect count_from --plugins plugin.so"), "sm_75 PTX", "4@0 8@8");
  CHECK_FALSE(fs::exists(*this / "ran"));
  CHECK(count().status == 0);
  CHECK(fs::exists(*this / "ran"));
}

TEST_CASE_FIXTURE(ByHand, "a schema that disagrees with the code is refused at load") {
  build_with("sizes[] = {4, 8}", "sizes[] = {8, 8}");
  CHECK_MENTIONS(count().err, "first is 'i32 first' in the schema, which takes 4 bytes, but has 8");
}

TEST_CASE_FIXTURE(Sandbox, "a plugin logs and fails through the runtime's callbacks") {
  const Result result = kerndock("run refuse --plugins " KERNDOCK_TEST_PLUGINS);
  CHECK(result.err ==
        "kerndock: warning: version1.refuse: about to refuse\n"
        "kerndock: version1.refuse: it always refuses\n");
}

}  // namespace
}  // namespace kerndock::test
