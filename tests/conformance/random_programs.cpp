#include "conformance/suite.hpp"
#include "support/random_program.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice,
                  "random programs on streams and as graphs equal their sequential results") {
  // The CPU has nothing to overtake.
  const bool on_gpu = runtime.device() != "cpu";
  int wrong_when_unordered = 0;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    const RandomProgram program(seed, on_gpu ? 20'000 : 10);
    const std::vector<RandomProgram::Words> expected = program.expected();
    for (const std::size_t graph_size : {0, 7, 60}) {
      CAPTURE(graph_size);
      CHECK(program.run(runtime, {graph_size}) == expected);
    }
    wrong_when_unordered += program.run(runtime, {.hide_sharing = true}) != expected ? 1 : 0;
  }
  // This shows that the programs do need the ordering.
  MESSAGE("wrong without ordering: ", wrong_when_unordered, " of 60");
  if (!is_isolated()) CHECK((wrong_when_unordered != 0) == on_gpu);
}

}  // namespace
}  // namespace kerndock::test
