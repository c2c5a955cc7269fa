// What the command does with drivers that can't be used. None of them is a real one.

#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

const std::string saxpy = " run saxpy a=2 x=1,2,3 y=10,20,30";

TEST_CASE_FIXTURE(Sandbox, "auto logs which device it took, and why") {
  const Result result =
      kerndock("CUDA_VISIBLE_DEVICES=-1 KERNDOCK_LOG=info" + saxpy + " --device auto");
  CHECK(result.out == "out = [12, 24, 36]\n");
  CHECK_MENTIONS(result.err, "kerndock: info: using the CPU, because");
  CHECK_MENTIONS(kerndock("CUDA_VISIBLE_DEVICES=-1" + saxpy + " --device cuda:0").err,
                 "can't use cuda:0");
}

TEST_CASE_FIXTURE(Sandbox,
                  "the toolkit's stub is passed over as libcuda.so, and explained as the driver") {
  const fs::path stub = KERNDOCK_CUDA_STUB;
  CHECK(succeed("LD_LIBRARY_PATH=" + stub.parent_path().native() + " CUDA_VISIBLE_DEVICES=-1" +
                saxpy + " --device auto") == "out = [12, 24, 36]\n");
  fs::create_symlink(stub, *this / "libcuda.so.1");
  const Result result =
      kerndock("LD_LIBRARY_PATH=" + (*this / "").native() + saxpy + " --device auto");
  CHECK(result.status == 1);
  CHECK_MENTIONS(result.err, "the CUDA toolkit's stub");
}

TEST_CASE_FIXTURE(Sandbox, "a driver that is too old, or damaged, is an error that says so") {
  CHECK_MENTIONS(kerndock("FAKE_DRIVER_VERSION=12020 LD_LIBRARY_PATH=" KERNDOCK_FAKE_DRIVER_FOLDER +
                          saxpy + " --device auto")
                     .err,
                 "supports CUDA 12.2, but Kerndock needs 12.4");
  write("libcuda.so.1", "not a library");
  CHECK_MENTIONS(
      kerndock("LD_LIBRARY_PATH=" + (*this / "").native() + saxpy + " --device auto").err,
      "the CUDA driver is there, but can't be loaded");
}

}  // namespace
}  // namespace kerndock::test
