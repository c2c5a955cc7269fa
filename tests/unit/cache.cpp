#include "compile/cache.hpp"

#include <chrono>
#include <set>

#include "base/hash.hpp"
#include "compile/includes.hpp"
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

TEST_CASE("SHA-256 gives the standard's example") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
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

TEST_CASE_FIXTURE(Sandbox,
                  "a fingerprint follows the user's headers by content, and others by stamp") {
  const std::vector<fs::path> user{*this / "include"};
  const std::vector<fs::path> system{*this / "system"};
  std::set<std::string> seen;
  const auto is_new = [&] {
    return seen.insert(compile::find_includes(*this / "k.cu", user, system).fingerprint).second;
  };
  write("k.cu",
        "#include \"a/one.h\"\n # include <tool.h>\n// #include \"unused.h\"\n#if "
        "__has_include(\"maybe.h\")\n#endif");
  write("a/one.h", "#include \"two.h\"\n#include \"../a/one.h\"");
  write("include/two.h", "1");
  write("system/tool.h", "1");
  CHECK(is_new());
  write("unused.h", "");
  backdate(*this / "include/two.h", 1h);
  CHECK_FALSE(is_new());
  write("include/two.h", "2");
  CHECK(is_new());
  write("a/two.h", "3");  // It now hides the other.
  CHECK(is_new());
  backdate(*this / "system/tool.h", 1h);
  CHECK(is_new());
  write("maybe.h", "");
  CHECK(is_new());

  CHECK(compile::find_includes(*this / "k.cu", user, system).complete);
  write("a/two.h", "#include HEADER");
  CHECK_FALSE(compile::find_includes(*this / "k.cu", user, system).complete);
}

}  // namespace
}  // namespace kerndock::test
