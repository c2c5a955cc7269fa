#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("calls are counted and timed by kernel, if the config asks") {
  CHECK_REFUSED(OnDevice().runtime.stats(), bad_config, "Config::stats");
  Config config = test_config();
  config.stats = true;
  const Runtime runtime(config);
  Stream stream = runtime.stream();
  const Buffer<unsigned> out = stream.allocate<unsigned>(1);
  for (int i = 0; i < 3; ++i) stream.dispatch("slow_fill", out, 1, 1000);
  stream.replay(stream.record([&] { stream.dispatch("slow_fill", out, 1, 1); }));
  CHECK_THROWS(stream.dispatch("slow_fill", out));

  const std::vector<KernelStats> stats = runtime.stats();
  REQUIRE(stats.size() == 2);
  CHECK(stats[0].name == "(graph)");
  CHECK(stats[0].calls == 1);
  CHECK(stats[1].name == "probe.slow_fill");
  CHECK(stats[1].calls == 3);
  CHECK(stats[1].host_time.count() > 0);
  CHECK(stats[1].device_time.count() > 0);
  CHECK(runtime.health().ok());
}

TEST_CASE("a host's sink is given the log, from its level up") {
  std::string log;
  Config config = test_config();
  config.log_sink = [&](std::string_view level, std::string_view message) {
    log.append(level).append(": ").append(message);
  };
  Runtime(config).dispatch("nothing", Launch{{1}});
  CHECK(log.empty());
  config.log_level = "info";
  Runtime(config).dispatch("nothing", Launch{{1}});
  CHECK_MENTIONS(log, "info: loaded the ", "probe.cu");
}

}  // namespace
}  // namespace kerndock::test
