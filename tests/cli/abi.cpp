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
