#include <cstdlib>

#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(Sandbox, "four ranks that share a cold cache give the answer of one") {
  fs::copy(KERNDOCK_SOURCE_FOLDER "/config/cluster.toml", *this / "cluster.toml");
  fs::create_directory(*this / "plugins");
  fs::copy(KERNDOCK_SOURCE_FOLDER "/examples/mpi_sum/squares", *this / "plugins/squares");
  const bool on_gpu = std::getenv("KERNDOCK_DEVICE") != std::string("cpu");
  for (const char* ranks : {"4", "1"}) {
    const Result result =
        run({"KERNDOCK_CONFIG=cluster.toml",
             "KERNDOCK_CACHE=", on_gpu ? "KERNDOCK_DEVICE=" : "KERNDOCK_DEVICE=cpu",
             KERNDOCK_MPIRUN, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
             "--mca", "btl", "self,vader", "-n", ranks, KERNDOCK_MPI_SUM, "100000"});
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK(result.out == std::to_string(99'999LL * 100'000 * 199'999 / 6) + "\n");
  }
  CHECK_MENTIONS(read("logs/rank3.log"), "fill.cu", on_gpu ? "for local rank 3" : "CPU code");
  CHECK_MENTIONS(read("logs/rank2.json"), "squares.fill", "reduce.sum");
  CHECK(list_folder(*this / "cache").size() == 1);
}

}  // namespace
}  // namespace kerndock::test
