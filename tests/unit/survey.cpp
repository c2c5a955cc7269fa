// What an image's variables say of its kernels.

#include "image/survey.hpp"

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("only the libraries' own empty objects are taken never to be written") {
  const std::string file = "_ZN32_INTERNAL_544f3553_4_t_cu__Z1kPf";
  for (const std::string& name :
       {file + "4cuda3std3__47nulloptE", file + "6thrust23THRUST_300001_SM_900_NS3seqE",
        std::string("_ZN4cuda3std3__48in_placeE")}) {
    CAPTURE(name);
    CHECK(image::is_never_written(name, 1));
    CHECK(!image::is_never_written(name, 4));
  }
  for (const char* name :
       {"_ZN3app4cuda8divergedE", "_ZN4cuda4mineE", "_ZN6rocket6thrustE", "flag4cuda3std",
        "_ZN6thrust8divergedE", "_ZN32_INTERNAL_544f3553_4_t_cu__Z1kPf4cuda4alsoE", "_INTERNAL_",
        "_ZN99_INTERNAL_6thrust",
        "_ZN50_INTERNAL_544f3553_4_t_cu__Z1kN4cuda3std7complexEE4flagE"}) {
    CAPTURE(std::string(name));
    CHECK(!image::is_never_written(name, 1));
  }
}

}  // namespace
}  // namespace kerndock::test
