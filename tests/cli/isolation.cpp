// Isolation from the command line and from a deployment file.

#include <nlohmann/json.hpp>

#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

const std::string with_faulty = " --plugins " KERNDOCK_TEST_PLUGINS "/../test_faulty.so";

TEST_CASE_FIXTURE(Sandbox, "run --isolate gives the same results, and reports a crash or a hang") {
  CHECK(succeed("run saxpy a=2 x=1,2 y=10,20 --isolate") == succeed("run saxpy a=2 x=1,2 y=10,20"));
  const Result crashed = kerndock("run stray n=3 --isolate" + with_faulty);
  CHECK(crashed.status == 1);
  CHECK_MENTIONS(crashed.err, "faulty.stray: it crashed");
  const Result hung = kerndock("run hang n=3 --isolate --timeout 1500ms" + with_faulty);
  CHECK(hung.status == 1);
  CHECK_MENTIONS(hung.err, "faulty.hang: it took more than 1.5 s");
  CHECK_MENTIONS(kerndock("run hang n=3 --timeout 1s" + with_faulty).err, "add --isolate");
  CHECK_MENTIONS(succeed("bench saxpy a=2 n=1000 --isolate"), "saxpy");
}

TEST_CASE_FIXTURE(Sandbox, "the other commands take a deployment that isolates") {
  write("d.toml", "[plugins]\nisolate = ['blas', 'vendr*']\ntimeout = '1500ms'\n");
  CHECK_MENTIONS(succeed("config --config d.toml"), "plugins.timeout = \"1.5s\"");
  const auto listed = nlohmann::json::parse(succeed("list --json --config d.toml"));
  for (const auto& plugin : listed["plugins"])
    CHECK(plugin.contains("isolated") == (plugin["name"] == "blas"));
  CHECK_MENTIONS(succeed("doctor --config d.toml"),
                 "\"vendr*\" in plugins.isolate matches no plugin");
  CHECK_MENTIONS(succeed("inspect saxpy --config d.toml"), "saxpy");
  CHECK_MENTIONS(succeed("check blas --kernel axpy --config d.toml"), "axpy");
}

TEST_CASE_FIXTURE(Sandbox, "a worker that can't start is an error that says so") {
  const fs::path prefix = fs::path(KERNDOCK_CLI).parent_path().parent_path();
  make_folder(*this / "bin");
  fs::copy(KERNDOCK_CLI, *this / "bin");
  const auto complaint = [&] {
    const Result result =
        run({*this / "bin/kerndock", "run", "set", "value=1", "n=1", "--isolate", "--plugins",
             prefix / "tests/test_faulty.so", "--plugins", KERNDOCK_BLAS});
    CHECK(result.status == 1);
    return result.err;
  };
  CHECK_MENTIONS(complaint(), "can't start a worker", "kerndock-worker", "No such file");
  const fs::path worker = fs::path(KERNDOCK_WORKER).lexically_relative(prefix);
  write(worker, "#!/bin/sh\nexit 7\n");
  fs::permissions(*this / worker, fs::perms::owner_all);
  CHECK_MENTIONS(complaint(), "while starting, faulty's worker", "status 7");
  CHECK_MENTIONS(run({KERNDOCK_WORKER}).err, "is started by Kerndock itself");
}

}  // namespace
}  // namespace kerndock::test
