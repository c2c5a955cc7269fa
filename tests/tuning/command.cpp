// `kerndock tune`, and what the other commands say of constants and tuning.

#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "planted.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;

struct Commands : Planted {
  Commands() {
    write("deploy.toml",
          "[plugins]\npaths = ['planted']\nbundled = false\n[log]\nshapes = 's.toml'");
  }
};

TEST_CASE_FIXTURE(Commands, "the calls that a host made are tuned, and then listed and locked") {
  for (const char* x : {"1,2,3,4", "1,2,3", "4,3,2,1"}) {
    succeed(text("run weigh x={} --config deploy.toml", x));
  }
  const json report =
      json::parse(succeed("tune --shapes s.toml -o t.toml --config deploy.toml --json"));
  REQUIRE(report["searches"].size() == 2);
  CHECK(report["searches"][0]["sizes"] == json{{"n", 4}});
  CHECK(report["searches"][1]["best"] == json{{"TILE", 1}});

  edit("deploy.toml", "[log]", "tuning = 't.toml'\nlock = 'deploy.lock'\n[log]");
  CHECK_MENTIONS(succeed("lock --config deploy.toml"), "and the tuning file");
  for (const char* command : {"config", "inspect weigh"}) {
    CHECK_MENTIONS(succeed(text("{} --config deploy.toml", command)), "tuned planted.weigh<f32> on",
                   "n = 3: TILE = 1", "t.toml:15");
  }
  edit("t.toml", "n = 3", "n = 5");
  CHECK_MENTIONS(kerndock("run weigh x=1 --config deploy.toml").err, "SHA-256 of the tuning file");

  edit("planted/dawdle.cuh", "1000", "999");
  succeed("lock --config deploy.toml");
  const json tuned = json::parse(succeed("config --config deploy.toml --json"))["tuned"];
  CHECK(tuned.at(0)["in_force"] == false);
  CHECK_MENTIONS(tuned.at(0)["problem"].get<std::string>(), "changed since it was tuned");
}

TEST_CASE_FIXTURE(Commands, "the report has the best constants, and each that was rejected") {
  edit("planted/plugin.toml", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", "[0, 9]");
  const Result result = kerndock("tune update n=64 --plugins planted --budget 60 --json");
  const json report = json::parse(result.out);
  CHECK(report["best"] == json{{"MODE", 0}});
  CHECK(report["rejected"].at(0)["MODE"] == 9);
  CHECK_MENTIONS(report["rejected"].at(0)["reason"].get<std::string>(), "compile: ");
  CHECK_MENTIONS(result.err, "[1/2] planted.update", "every candidate but the default");
  CHECK(kerndock("tune").status == 2);
  CHECK(kerndock("tune update --budget soon").status == 2);
}

TEST_CASE_FIXTURE(Commands, "a signal ends a search only after it has written what it found") {
  edit("planted/plugin.toml", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", "[0, 5]");
  const Result result =
      run({"sh", "-c",
           "\"$0\" tune update n=64 --plugins planted -o t.toml --timeout 150 2>log &"
           "until grep -q . log; do sleep 0.1; done; kill $!; wait $!",
           KERNDOCK_CLI});
  CHECK(result.status == 128 + 15);
  CHECK_MENTIONS(result.out, "until it was interrupted", "wrote t.toml");
  CHECK_MENTIONS(read("t.toml"), "MODE = 0");
}

TEST_CASE_FIXTURE(Commands, "check tries other constants, and names those that fail") {
  edit("planted/plugin.toml", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", "[1, 7, 9]");
  const Result result = kerndock("check planted --kernel update");
  CHECK(result.status == 1);
  CHECK_MENTIONS(result.out, "outside: ", "with MODE = 7, n = 1", "not to be compiled", "MODE = 9");
  CHECK_MENTIONS(succeed("check planted --kernel update --samples 0"), "1 passed");
}

TEST_CASE_FIXTURE(Commands, "a plugin that CMake built with TUNING has the file's winners") {
  CHECK_MENTIONS(succeed("run count n=16 --plugins " KERNDOCK_STEPPED), "each = [8]");
}

TEST_CASE_FIXTURE(Commands, "no command puts a file in the place of a pipe") {
  REQUIRE(::mkfifo((*this / "pipe").c_str(), 0600) == 0);
  for (const char* command : {"tune weigh n=4 -o pipe", "lock -o pipe"}) {
    CHECK_MENTIONS(kerndock(text("{} --config deploy.toml", command)).err, "a pipe");
    CHECK(fs::is_fifo(*this / "pipe"));
  }
}

}  // namespace
}  // namespace kerndock::test
