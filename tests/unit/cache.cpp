#include "compile/cache.hpp"

#include <chrono>
#include <set>

#include "base/hash.hpp"
#include "compile/includes.hpp"
#include "compile/inputs.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

using namespace std::chrono_literals;

struct WithCache : Sandbox {
  Log log{LogLevel::off};
  compile::Cache cache{{.cache_folder = *this / "cache", .cache_limit = 4000}, log};

  [[nodiscard]] fs::path file_of(const std::string& name) const {
    return *this / "cache" / (sha256(name) + ".entry");
  }
  [[nodiscard]] bool has(const std::string& name) const { return cache.find(sha256(name)) == name; }
};

void backdate(const fs::path& file, std::chrono::hours age) {
  fs::last_write_time(file, fs::file_time_type::clock::now() - age);
}

TEST_CASE("SHA-256 gives the standard's examples") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(sha256(std::string(1000000, 'a')) ==
        "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST_CASE_FIXTURE(WithCache,
                  "an entry is private, and one that is damaged in any byte is not found") {
  cache.store(sha256("a"), "label", "a");
  CHECK(has("a"));
  CHECK(fs::status(*this / "cache").permissions() == fs::perms::owner_all);
  CHECK(fs::status(file_of("a")).permissions() == fs::perms{0600});

  const std::string whole = read_file(file_of("a"));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    write_file(file_of("a"), whole.substr(0, at));
    CHECK_FALSE(cache.find(sha256("a")));
    write_file(file_of("a"), whole.substr(0, at) + '\xff' + whole.substr(at + 1));
    CHECK_FALSE(cache.find(sha256("a")));
  }
  write_file(file_of("b"), whole);
  CHECK_FALSE(cache.find(sha256("b")));
}

TEST_CASE_FIXTURE(WithCache, "at the limit, what was used longest ago goes") {
  const auto name = [](char letter) { return std::string(1000, letter); };
  for (const char letter : {'a', 'b', 'c'}) {
    cache.store(sha256(name(letter)), "", name(letter));
    backdate(file_of(name(letter)), 1h * ('z' - letter));
  }
  CHECK(has(name('a')));
  cache.store(sha256(name('d')), "", name('d'));
  CHECK((has(name('a')) && !has(name('b')) && has(name('c')) && has(name('d'))));
}

TEST_CASE_FIXTURE(WithCache, "a killed writer's draft is swept up, and others' files never are") {
  for (const char* name : {".kerndock-draft-old", ".kerndock-draft-new", "notes.entry"}) {
    write("cache" / fs::path(name), "");
  }
  backdate(*this / "cache/.kerndock-draft-old", 2h);
  cache.store(sha256("a"), "", "a");
  CHECK(list_folder(*this / "cache").size() == 3);
  cache.clear();
  CHECK(list_folder(*this / "cache") == std::vector{*this / "cache/notes.entry"});
}

TEST_CASE_FIXTURE(WithCache, "a folder that others could write to is not trusted") {
  cache.store(sha256("a"), "", "a");
  fs::permissions(*this / "cache", fs::perms::all);
  CHECK_FALSE(has("a"));
  cache.store(sha256("b"), "", "b");
  CHECK((cache.has_failed() && !fs::exists(file_of("b"))));
}

TEST_CASE_FIXTURE(Sandbox, "a fingerprint follows the user's headers by content") {
  manifest::BuildSettings build;
  build.include = {"include"};
  const auto includes = [&] {
    return compile::find_includes(compile::Sources(*this / ""), "k.cu", build);
  };
  std::set<std::string> seen;
  const auto is_new = [&] { return seen.insert(includes().fingerprint).second; };
  write("k.cu",
        "#include \"a/one.h\"\n # include <tool.h>\n// #include \"unused.h\"\n#if "
        "defined(__has_include) && __has_include (\"maybe.h\")\n#endif");
  write("a/one.h", "#include \"two.h\"\n#include \"../a/one.h\"");
  write("include/two.h", "1");
  CHECK(is_new());
  write("unused.h", "");
  backdate(*this / "include/two.h", 1h);
  CHECK_FALSE(is_new());
  write("include/two.h", "2");
  CHECK(is_new());
  write("a/two.h", "3");  // It now hides the other.
  CHECK(is_new());
  write("maybe.h", "");
  CHECK(is_new());

  for (const char* line :
       {"#import \"three.h\"", "// old\r#include \"three.h\"\r", "%:include <three.h>",
        "\xEF\xBB\xBF#include_next <three.h>", "#inc\\\r\nlude \"three.h\""}) {
    write("maybe.h", line);
    write("three.h", "1");
    CHECK(is_new());
    write("three.h", "2");
    CHECK_MESSAGE(is_new(), line);
  }

  CHECK(includes().complete);
  for (const char* line :
       {"#include HEADER", "#if __has_include(HEADER)", "#define HAS __has_include"}) {
    write("a/two.h", line);
    CHECK_FALSE(includes().complete);
  }
}

/// As NVRTC would compile `p/k.cu`, with two folders of its own.
struct WithInputs : Sandbox {
  WithInputs() {
    write("p/k.cu", "#include <outer.h>");
    write("second/outer.h", "#include \"sub/inner.h\"\n#if HAS(<extra/more.h>)\n#endif");
    write("second/sub/inner.h", "1");
    make_folder(*this / "first");
  }

  /// Files that have been left alone for a while are known by their stamps.
  [[nodiscard]] compile::Inputs list(std::chrono::seconds from_now) const {
    return compile::list_inputs({&blank, "k.cu", manifest::SourceKind::cuda, {}}, sources, reads,
                                std::chrono::system_clock::now() + from_now);
  }

  manifest::Manifest blank;
  compile::Sources sources{*this / "p"};
  compile::CompilerReads reads{.folders = {*this / "first", *this / "second"}};
};

TEST_CASE_FIXTURE(WithInputs, "inputs stop holding when a header is edited, hidden or added") {
  for (const auto age : {0s, 60s}) {
    for (const char* file :
         {"second/sub/inner.h", "first/outer.h", "p/outer.h", "first/extra/more.h"}) {
      // Times are coarse, and these files are not as old as they are made to seem.
      backdate(*this / "first", 1h);
      backdate(*this / "second/sub/inner.h", 1h);
      const std::string inputs = list(age).list;
      write("first/unrelated.h", "");
      write("p/unrelated.h", "");
      CHECK(compile::inputs_hold(inputs, sources));
      write(file, "2");
      CHECK_MESSAGE(!compile::inputs_hold(inputs, sources), file);
      fs::remove(*this / file);
      fs::remove(*this / "first/extra");
      write("second/sub/inner.h", "1");
      CHECK(compile::inputs_hold(inputs, sources));
    }
  }
}

TEST_CASE_FIXTURE(WithInputs, "the same inputs hold for the plugin's files in memory") {
  compile::Sources::Files files{{"k.cu", read("p/k.cu")}};
  CHECK(compile::inputs_hold(list(0s).list, compile::Sources(files, "memory")));
  files["outer.h"] = "";
  CHECK_FALSE(compile::inputs_hold(list(0s).list, compile::Sources(files, "memory")));
}

TEST_CASE_FIXTURE(WithInputs,
                  "inputs that changed during the compile, or that a macro hides, never hold") {
  CHECK_MENTIONS(list(-60s).doubt, "changed while it was being compiled");
  CHECK_FALSE(compile::inputs_hold(list(-60s).list, sources));
  write("p/k.cu", "#include HEADER");
  CHECK_MENTIONS(list(0s).doubt, "a macro in k.cu");
}

TEST_CASE("no path that was asked about leads out of a copy of files in memory") {
  const compile::Sources::Files files{{"k.cu", ""}};
  const compile::Sources sources(files, "memory");
  CHECK_FALSE(sources.has_file("a/../../../gone.h"));
  const fs::path reached = (sources.folder() / "../../gone.h").lexically_normal();
  CHECK(reached.parent_path().filename().native().starts_with("kerndock-"));
}

}  // namespace
}  // namespace kerndock::test
