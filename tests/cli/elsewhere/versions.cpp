// `plugins.versions`: which of several namesakes serves, at the start and after a reload.

#include "cli/elsewhere/hosts.hpp"

namespace kerndock::test {
namespace {

struct Namesakes : Hosting {
  Namesakes() {
    put("a", "1.2.0");
    put("b", "1.10.0");
    put("c", "2.0.0");
    put("d", "nightly");
  }

  /// Its kernel's doc is its version.
  void put(const std::string& folder, std::string_view version) const {
    write("p/" + folder + "/plugin.toml",
          text("plugin = {{ name = 'mine', version = '{0}' }}\n{1}\ndoc = '{0}'", version, tables));
    write("p/" + folder + "/k.cu", source("0"));
  }

  [[nodiscard]] Config wanting(std::map<std::string, std::string> versions) const {
    Config made = config({"p"});
    made.bundled_plugins = false;
    made.versions = std::move(versions);
    return made;
  }

  [[nodiscard]] Result under(std::string_view keys, const std::string& line) const {
    write("d.toml", text("[plugins]\npaths = ['p']\nbundled = false\n{}", keys));
    return kerndock(line + " --config d.toml");
  }

  static std::string serving(const Runtime& runtime) { return runtime.kernel("answer").doc(); }
};

TEST_CASE_FIXTURE(Namesakes, "the highest version in the range serves, by the nearest rule") {
  CHECK(serving(Runtime(wanting({{"mine", "<2"}}))) == "1.10.0");
  CHECK(serving(Runtime(wanting({{"*", "*"}}))) == "2.0.0");
  CHECK(serving(Runtime(wanting({{"*", "*"}, {"m*", "1"}}))) == "1.10.0");
  CHECK(serving(Runtime(wanting({{"mine*", "*"}, {"mine", "1.2"}}))) == "1.2.0");
  CHECK(serving(Runtime(wanting({{"other*", "*"}}))) == "1.2.0");
  CHECK(under("versions = { mine = '<2' }", "list").err.empty());
}

TEST_CASE_FIXTURE(Namesakes, "without a rule the first serves, and the warning names the key") {
  CHECK_MENTIONS(under("", "list").err, "using version 1.2.0", "not version 2.0.0",
                 "plugins.versions");
  CHECK_MENTIONS(under("versions.mien = '2'", "list").err, "mien names no plugin", "mean mine?");
}

TEST_CASE_FIXTURE(Namesakes, "doctor shows what a start warns of, and the version that serves") {
  const Result result = under("versions.mien = '2'", "doctor");
  CHECK_MENTIONS(result.out, "note: two plugins are called mine", "(version 1.2.0 at",
                 "note: plugins.versions.mien names no plugin");
  CHECK(result.err.empty());
  CHECK(under("versions.mine = '>=3'", "doctor").out.find("note: leaving") == std::string::npos);
}

TEST_CASE_FIXTURE(Namesakes, "a bundled plugin that is chosen over a user's gets a warning") {
  write_plugin("blas", tables, source("0"));
  write("d.toml", "plugins = { paths = ['blas'], versions = { '*' = '*' } }");
  CHECK_MENTIONS(kerndock("list --config d.toml").err, "two plugins are called blas",
                 "chooses the bundled one");
}

TEST_CASE_FIXTURE(Namesakes, "what is not a version comes last, and only * takes it") {
  for (const char* folder : {"p/a", "p/b", "p/c"}) fs::remove_all(*this / folder);
  CHECK(serving(Runtime(wanting({{"*", "*"}}))) == "nightly");
  CHECK_REFUSED(serving(Runtime(wanting({{"mine", ">=0"}}))), not_found, "only version nightly");
}

TEST_CASE_FIXTURE(Namesakes, "a range that none is in is a problem that lists them") {
  const Result result = under("versions.mine = '>=3'", "doctor");
  CHECK(result.status == 1);
  CHECK_MENTIONS(result.out, "plugins.versions.mine is \">=3\"", "2.0.0 at", "1.2.0 at");
}

TEST_CASE_FIXTURE(Namesakes, "a wrong rule is refused, wherever it is given") {
  CHECK_MENTIONS(under("versions.mine = 'new'", "list").err, "d.toml:4", "'new' is not a range");
  CHECK_MENTIONS(under("versions.'mine.k' = '1'", "list").err, "d.toml:4", "not a plugin's name");
  CHECK_MENTIONS(under("version.mine = '1'", "list").err, "did you mean versions?");
  CHECK_MENTIONS(under("versions.'*' = '<2'", "config").out, "plugins.versions.\"*\" = \"<2\"",
                 "d.toml:4");
  CHECK_REFUSED(Runtime(wanting({{"mine", "new"}})), bad_config, "plugins.versions.mine");
  Config settings = wanting({});
  CHECK_REFUSED(settings.set("plugins.versions.mine", ""), bad_config, "not a range");
  settings.set("plugins.versions.*", "<2");
  CHECK(serving(Runtime(settings)) == "1.10.0");
  for (int i = 0; i < 1024; ++i) settings.versions[text("p{}", i)] = "*";
  CHECK_REFUSED(Runtime(settings), bad_config, "the limit is 1024");
}

TEST_CASE_FIXTURE(Namesakes, "the lock pins the chosen version, and holds back a higher one") {
  const std::string keys = "lock = 'k.lock'\nversions.mine = '<2'";
  CHECK(under(keys, "lock").status == 0);
  CHECK(under(keys, "list").err.empty());
  put("e", "1.11.0");
  const Result listed = under(keys, "list --json");
  CHECK_MENTIONS(listed.out, "1.10.0");
  CHECK_MENTIONS(listed.err, "p/e", "the lock file has");

  const Runtime runtime(Config::from_file(*this / "d.toml"));
  CHECK(under("lock = 'k.lock'\nversions.mine = '1.2'", "lock").status == 0);
  runtime.reload();
  CHECK(serving(runtime) == "1.2.0");
}

TEST_CASE_FIXTURE(Namesakes, "a reload takes a higher version in the range, wherever it lies") {
  const Runtime runtime(wanting({{"mine", "<2"}}));
  put("0", "1.9.0");
  put("y", "3.0.0");
  CHECK(runtime.reload().replaced.empty());
  put("z", "1.11.0");
  CHECK(runtime.reload().problems.empty());
  CHECK(serving(runtime) == "1.11.0");
}

TEST_CASE_FIXTURE(Namesakes, "a lower version doesn't take over from one that is broken or gone") {
  const Runtime runtime(wanting({{"mine", "<2"}}));
  SUBCASE("half copied") { write("p/b/plugin.toml", "plugin = { name = 'mi"); }
  SUBCASE("gone") { fs::remove_all(*this / "p/b"); }
  SUBCASE("out of range") { put("b", "2.1.0"); }
  SUBCASE("gone, and the lower is new") {
    fs::remove_all(*this / "p/b");
    put("a2", "1.3.0");
  }
  CHECK_MENTIONS(runtime.reload().problems.back(), "p/a", "goes on serving");
  CHECK(serving(runtime) == "1.10.0");
}

TEST_CASE_FIXTURE(Namesakes, "a version that is put back in place rolls the plugin back") {
  const Runtime runtime(wanting({{"mine", "<2"}}));
  put("b", "1.5.0");
  runtime.reload();
  CHECK(serving(runtime) == "1.5.0");
  put("b", "1.1.0");
  runtime.reload();
  CHECK(serving(runtime) == "1.2.0");
}

}  // namespace
}  // namespace kerndock::test
