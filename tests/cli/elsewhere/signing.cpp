// `kerndock sign` and `plugins.trust`, with keys and second opinions from the `openssl` command.

#include <random>

#include "base/process.hpp"
#include "cli/elsewhere/hosts.hpp"

namespace kerndock::test {
namespace {

struct Signing : Hosting {
  Signing() {
    for (const char* name : {"vendor", "other"}) {
      shell(
          text("openssl genpkey -algorithm ed25519 -out {0}.key && "
               "openssl pkey -in {0}.key -pubout -out {0}.pem",
               name));
    }
    write("p/mine.so", built(1));
    sign("p/mine.so");
  }

  void shell(const std::string& script) const {
    const Result result = run({"sh", "-c", script});
    REQUIRE_MESSAGE(result.status == 0, script, "\n", result.out, result.err);
  }

  void sign(std::string_view plugin, std::string_view key = "vendor") const {
    succeed(text("sign {} --key {}.key", plugin, key));
  }

  [[nodiscard]] Config trusting(const std::vector<fs::path>& keys = {"vendor.pem"}) const {
    Config made = config({"p"});
    for (const fs::path& key : keys) made.trust.push_back(*this / key);
    return made;
  }

  [[nodiscard]] std::string refusal_to_sign(const std::string& words) const {
    const Result result = kerndock("sign " + words);
    CHECK(result.status == 1);
    return result.err;
  }
};

TEST_CASE("signatures can be tested here") {
  if (!find_program("openssl")) MESSAGE("skipped: there is no openssl command");
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): doctest wants the bare literal
#define SIGNING_CASE(name) TEST_CASE_FIXTURE(Signing, name* doctest::skip(!find_program("openssl")))

SIGNING_CASE("a signed plugin runs, and its signature is the one that OpenSSL makes") {
  write("d.toml", "plugins = { paths = ['p'], trust = ['other.pem', 'vendor.pem'] }");
  CHECK_MENTIONS(succeed("run answer --json --config d.toml"), "[1]");
  CHECK_MENTIONS(succeed("run saxpy a=2 x=1 y=10 --json --config d.toml"), "[12");
  shell("openssl pkeyutl -sign -rawin -inkey vendor.key -in p/mine.so | cmp - p/mine.so.sig");
}

SIGNING_CASE("an operator with no compiler chains a signed plugin with a bundled one, on a PNG") {
  const std::string library = read_file(KERNDOCK_TEST_PLUGINS "/test_rack.so");
  write("p/rack.so", library);
  sign("p/rack.so");
  write("d.toml", R"(
    plugins = { paths = ['p'], trust = ['vendor.pem'] }
    [pipelines.soften]
    params = ['in f32 image[rows, cols]', 'scratch f32 t[rows, cols]', 'out f32 out[rows, cols]']
    steps = ['rack.expose(image, t, gain=0.5)', 'image.blur(t, out)'])");
  const std::string run = "PATH=/nowhere CXX=/nowhere/c++ run ";
  succeed(run + "transpose x=160,0;0,0 T=u8 out=@in.png");
  const std::string call = run + "soften image=@in.png out=@out.png --config d.toml";
  succeed(call);
  CHECK(succeed(run + "transpose x=@out.png") == "out = [[45, 15], [15, 5]]\n");

  SUBCASE("a changed byte") { write("p/rack.so", replace_all(library, "max = 8", "max = 9")); }
  SUBCASE("another key") { sign("p/rack.so", "other"); }
  fs::remove(*this / "out.png");
  const Result refused = kerndock(call);
  CHECK(refused.status == 1);
  CHECK_MENTIONS(refused.err, "rack.so.sig");
  CHECK(!is_file(*this / "out.png"));
}

SIGNING_CASE("no signature, another key's, or a damaged one is refused with the cause") {
  const auto answer = [&] { return ask(Runtime(trusting())); };
  sign("p/mine.so", "other");
  CHECK_REFUSED(answer(), not_found, "mine.so.sig doesn't match", "not a trusted one",
                "vendor.pem");
  write("p/mine.so.sig", "");
  CHECK_REFUSED(answer(), not_found, "mine.so.sig has 0 bytes");
  fs::remove(*this / "p/mine.so.sig");
  CHECK_REFUSED(answer(), not_found, "it is not signed", "p/mine.so.sig");
  CHECK_REFUSED(add(Runtime(trusting()), "3"), bad_plugin, "plugins.trust");
}

SIGNING_CASE("any changed byte is refused") {
  std::mt19937 random(1414);
  const auto with_a_change = [&](std::string bytes) {
    char& byte = bytes[random() % bytes.size()];
    byte = static_cast<char>(byte ^ (1 << random() % 8));
    return bytes;
  };
  Config settings = trusting();
  settings.bundled_plugins = false;
  for (const char* file : {"p/mine.so", "p/mine.so.sig"}) {
    const std::string good = read(file);
    for (int trial = 0; trial < 50; ++trial) {
      write(file, with_a_change(good));
      CHECK(Runtime::list_plugins(settings).empty());
    }
    write(file, good);
  }
  CHECK(Runtime::list_plugins(settings).size() == 1);
  write("p/mine.so", replace_all(built(1), "GCC: (", "GCC: ["));
  CHECK_REFUSED(ask(Runtime(settings)), not_found, "has changed since it was signed:");
  CHECK_MENTIONS(refusal_to_sign("p/mine.so --key vendor.key"), "damaged");
}

SIGNING_CASE("only the bytes that were verified load, and an update waits for its signature") {
  const Runtime unused(trusting());
  const Runtime runtime(trusting());
  CHECK(ask(runtime) == 1);
  write("p/mine.so", built(2));
  CHECK_REFUSED(ask(unused), bad_plugin, "whose signature was verified");
  CHECK_MENTIONS(runtime.reload().problems.at(0), "doesn't match");
  CHECK(ask(runtime) == 1);
  sign("p/mine.so");
  CHECK(runtime.reload().problems.empty());
  CHECK(ask(runtime) == 2);
}

SIGNING_CASE("a key that is withdrawn admits nothing more, until the plugin is signed anew") {
  const Runtime runtime(trusting({"vendor.pem", "other.pem"}));
  SUBCASE("removed") { fs::remove(*this / "vendor.pem"); }
  SUBCASE("replaced") { write("vendor.pem", read("other.pem")); }
  CHECK_FALSE(runtime.reload().problems.empty());
  CHECK_REFUSED(ask(runtime), bad_plugin, "no longer trusted");
  sign("p/mine.so", "other");
  runtime.reload();
  CHECK(ask(runtime) == 1);
}

SIGNING_CASE("a source plugin's signature covers its manifest, sources and headers") {
  shell("rm p/*");
  write("p/mine/plugin.toml", text("plugin.name = 'mine'\n{}", tables));
  write("p/mine/k.cu", "#include \"value.h\"\n" + source("value"));
  write("p/mine/value.h", "constexpr int value = 5;");
  sign("p/mine/");
  shell(
      "(echo kerndock source plugin 1; cd p/mine; sha256sum -z k.cu plugin.toml value.h) > list && "
      "openssl pkeyutl -verify -rawin -pubin -inkey vendor.pem -in list -sigfile p/mine.sig");
  const Runtime runtime(trusting());
  write("p/mine/value.h", "constexpr int value = 6;");
  CHECK(ask(runtime) == 5);
  CHECK_REFUSED(ask(Runtime(trusting())), not_found, "mine.sig doesn't match");
}

SIGNING_CASE("a link may have the signature beside what it leads to") {
  shell("mv p releases && mkdir p && ln -s ../releases/mine.so p/current.so");
  CHECK(ask(Runtime(trusting())) == 1);
}

SIGNING_CASE("with a lock too, either admits a plugin") {
  write("d.toml", "plugins = { paths = ['p'], trust = 'vendor.pem', lock = 'k.lock' }");
  const auto answer = [&] { return ask(Runtime(Config::from_file(*this / "d.toml"))); };
  CHECK(kerndock("lock --config d.toml").err.empty());
  write("p/mine.so", built(2));
  CHECK_REFUSED(answer(), not_found, "the lock file has", "doesn't match");
  CHECK_MENTIONS(kerndock("lock --config d.toml").err, "left out", "doesn't match");
  sign("p/mine.so");
  CHECK(answer() == 2);
  fs::remove(*this / "p/mine.so.sig");
  CHECK_MENTIONS(kerndock("lock --config d.toml").err, "mine.so is not signed");
  CHECK(answer() == 2);
}

SIGNING_CASE("a namesake that the lock lists comes before one that is only signed") {
  std::string rule;
  SUBCASE("by the paths' order") {}
  SUBCASE("by version") { rule = "versions.mine = '*'"; }
  write("d.toml", "[plugins]\npaths = ['p']\ntrust = 'vendor.pem'\nlock = 'k.lock'\n" + rule);
  succeed("lock --config d.toml");
  write("p/higher/plugin.toml", text("plugin = {{ name = 'mine', version = '9' }}\n{}", tables));
  write("p/higher/k.cu", source("9"));
  sign("p/higher");
  CHECK_MENTIONS(kerndock("list --config d.toml").err, "not version 9", "the lock doesn't list");
  const Runtime runtime(Config::from_file(*this / "d.toml"));
  const auto serves_higher = [&] {
    CHECK(runtime.reload().problems.empty());
    return runtime.plugins().front().version == "9";
  };
  CHECK_FALSE(serves_higher());

  const std::string lock_of_lower = read("k.lock");
  write("k.lock", replace_all(lock_of_lower, "plugins.mine", "plugins.other"));
  CHECK(serves_higher());
  write("k.lock", lock_of_lower);
  fs::remove_all(*this / "p/higher");
  CHECK_FALSE(serves_higher());
}

SIGNING_CASE("keys read the same as an editor saves them, and several may share a file") {
  const auto saved = [&](const char* file) {
    return "\xEF\xBB\xBF" + replace_all(read(file), "\n", " \r\n");
  };
  write("both.pem", saved("other.pem") + "The vendor's:\r\n" + saved("vendor.pem"));
  write("saved.key", saved("vendor.key"));
  sign("p/mine.so", "saved");
  CHECK(ask(Runtime(trusting({"both.pem"}))) == 1);
}

SIGNING_CASE("a trusted key of the wrong kind stops the runtime, and says what it is") {
  shell(
      "openssl genpkey -algorithm ed448 | openssl pkey -pubout -out 448.pem && "
      "openssl pkey -in vendor.key -pubout -outform DER -out key.der && "
      "for i in $(seq 65); do cat vendor.pem; done > many.pem");
  write("cut.pem", read("vendor.pem").substr(0, 60));
  write("empty.pem", "");
  write("huge.pem", std::string(70000, '\n'));
  fs::permissions(*this / "other.pem", fs::perms::others_write, fs::perm_options::add);
  const std::map<std::string, std::string> causes{
      {"vendor.key", "a private key"}, {"448.pem", "ED448"},         {"key.der", "DER"},
      {"many.pem", "limit is 64"},     {"cut.pem", "damaged"},       {"empty.pem", "no key"},
      {"huge.pem", "65536"},           {"missing.pem", "not there"}, {"other.pem", "writable"}};
  for (const auto& cause : causes) {
    CHECK_REFUSED(Runtime(trusting({cause.first})), bad_config, cause.first, cause.second);
  }
  write("d.toml", "plugins.trust = []");
  CHECK_REFUSED(Config::from_file(*this / "d.toml"), bad_config, "d.toml:1", "lists nothing");
}

SIGNING_CASE("sign takes a passphrase from a file, and a failure leaves the old signature") {
  write("right", "open sesame\r\n");
  write("wrong", "barley");
  shell(
      "openssl pkey -in vendor.key -aes256 -passout 'pass:open sesame' -out sealed.key && "
      "openssl genpkey -algorithm x25519 -out x.key && cp p/mine.so big.so && "
      "truncate -s 3G big.so");
  const std::string before = read("p/mine.so.sig");
  CHECK_MENTIONS(refusal_to_sign("p/mine.so --key sealed.key"), "encrypted", "--passphrase-file");
  CHECK_MENTIONS(refusal_to_sign("p/mine.so --key sealed.key --passphrase-file wrong"), "is wrong");
  CHECK_MENTIONS(refusal_to_sign("p/mine.so --key vendor.pem"), "vendor.pem", "a public key");
  CHECK_MENTIONS(refusal_to_sign("p/mine.so --key x.key"), "X25519, and not Ed25519");
  CHECK_MENTIONS(refusal_to_sign("p/mine.so big.so --key other.key"), "big.so", "the limit");
  CHECK(read("p/mine.so.sig") == before);
  fs::remove(*this / "p/mine.so.sig");
  CHECK_MENTIONS(succeed("sign p/mine.so --key sealed.key --passphrase-file right --json"),
                 "p/mine.so.sig");
  CHECK(read("p/mine.so.sig") == before);
}

}  // namespace
}  // namespace kerndock::test
