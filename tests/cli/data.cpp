// What a manifest says stays data, wherever it goes; and how it was saved makes no difference.

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

const std::string one_kernel =
    "[kernels.k]\nsource = 'k.cu'\nparams = ['out u8 out[16]']\nthreads = 1\n";

std::string from_windows(std::string_view clean, bool as_utf16) {
  const std::string lines = replace_all(clean, "\n", "\r\n");
  if (!as_utf16) return "\xEF\xBB\xBF" + lines;
  std::string bytes = "\xFF\xFE";
  for (const char c : lines) bytes += {c, '\0'};
  return bytes;
}

TEST_CASE_FIXTURE(Sandbox,
                  "a manifest, a config and a lock that were saved on Windows read the same") {
  write_plugin("p", one_kernel + "doc = \"\"\"\none\ntwo\"\"\"\n", "");
  write("deploy.toml", "[plugins]\npaths = ['p']\nlock = 'sums'\n[aliases]\nkay = 'p.k'\n");
  succeed("lock --config deploy.toml");
  const auto result = [&] {
    return succeed("list --json --config deploy.toml") + succeed("config --config deploy.toml");
  };
  const std::string clean = result();
  CHECK_MENTIONS(clean, R"("doc":"one\ntwo")");
  for (const char* file : {"p/plugin.toml", "deploy.toml", "sums"}) {
    const std::string original = read(file);
    for (const bool as_utf16 : {false, true}) {
      write(file, from_windows(original, as_utf16));
      CHECK(result() == clean);
    }
  }
}

TEST_CASE_FIXTURE(Sandbox,
                  "folders, files, macros and docs with a shell's characters build as they are") {
  const std::string odd = "a $(touch ran) `touch ran`; b,'c";
  const std::string doc = "*/ \"); \\ ?\?/ \x1b[2J {} %n\n#error";
  write(odd + "/" + odd + "/text.h", "#define TEXT_OF(name) name");
  write(odd + "/" + odd + ".cu",
        "#include <text.h>\n__global__ void k(char* out) { for (int i = 0; i < 16; ++i) out[i] = "
        "TEXT_OF(WORDS)[i]; }");
  write(odd + "/plugin.toml",
        text("[plugin]\nname = 'p'\nversion = {0}\n[build]\ninclude = [{0}]\nflags = [{1}]\n"
             "[kernels.k]\ndoc = {2}\nsource = {3}\nparams = ['out u8 out[16]']\nthreads = "
             "1\nblock = 1\n",
             json_string(odd), json_string("-DWORDS=\"$(touch ran); x\""), json_string(doc),
             json_string(odd + ".cu")));
  fs::create_directory_symlink(odd, *this / "link");
  succeed("build link -o built " KERNDOCK_BUILD_OPTIONS);
  for (const std::string plugins : {"built", "link"}) {
    CHECK_MENTIONS(succeed("run k --plugins " + plugins), "out = \"$(touch ran); x\"");
    const auto listed =
        nlohmann::json::parse(succeed("list --json --plugins " + plugins))["kernels"][0];
    CHECK(listed["doc"] == doc);
    CHECK(listed["version"] == odd);
    CHECK_MENTIONS(succeed("list --plugins " + plugins), R"(\x1b[2J {} %n)");
  }
}

TEST_CASE_FIXTURE(Sandbox, "what can't be kept as data is refused, with its line") {
  const auto complaint = [&](const std::string& tables) {
    write_plugin("p", tables, "");
    return kerndock("build p -o built").err;
  };
  CHECK_MENTIONS(complaint("[build]\nflags = ['-Xptxas=-v;id']\n" + one_kernel),
                 "plugin.toml:4:", "can't hold ;");
  CHECK_MENTIONS(complaint("[build]\nflags = ['-U$(id)']\n" + one_kernel), "can't hold $");
  CHECK_MENTIONS(complaint("[build]\ninclude = [\"c:\\new\"]\n" + one_kernel),
                 "include holds a control character");
  CHECK_MENTIONS(complaint("[build]\ndefines = [\"A=1\\n#error\"]\n" + one_kernel), "on one line");
  CHECK_MENTIONS(complaint(one_kernel + "entry = 'k; int x'"), "can't hold ';'");
  CHECK_MENTIONS(complaint(replace_all(one_kernel, "kernels.k", "kernels.'k\"];n0'")),
                 "can't name a kernel");
  write("p/plugin.toml", "[plugin]\nname = '../p'\n" + one_kernel);
  CHECK_MENTIONS(kerndock("build p -o built").err, "can't name a plugin");
}

TEST_CASE_FIXTURE(Sandbox,
                  "nothing in a manifest can forge a line of the log, or command a terminal") {
  write_plugin("p", "\"\\u001b[2J\\nkerndock: error: forged\" = 1\n", "");
  const std::string log = kerndock("list --plugins p").err;
  CHECK_MENTIONS(log, "'\\x1b[2J\n  kerndock: error: forged'");
  CHECK(!contains(kerndock("build p -o built").err, "\x1b"));
}

}  // namespace
}  // namespace kerndock::test
