// What would hang or spoil a GPU is an error on the CPU, after which the runtime still works.

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

constexpr const char* one_kernel = R"(
  plugin.name = "failing"
  kernels.k = { source = "k.cu", params = ["i32 how", "out i32 out[40, 64]"], grid = [4, 10], block = [16, 4] })";

constexpr const char* source = R"(#include <cassert>
  #include <cooperative_groups.h>
  __global__ void k(int how, int* out) {
    const bool here = blockIdx.x == 3 && blockIdx.y == 7;
    const int self = threadIdx.x + 16 * threadIdx.y;
    if (how == 1 && here && self == 0) __trap();
    __syncthreads();
    assert(!(how == 2 && here && self == 37));
    if (how == 3 && here && self == 0) __trap();
    if (how == 4 && here && self >= 32) self == 50 ? __syncthreads() : __syncwarp();
    if (how == 5 && here) self % 2 ? __shfl_sync(~0U, 1, 0) : __ballot_sync(~0U, 1);
    if (how == 6 && here && self == 5) __syncwarp(0xf);
    if (how == 7 && here) __shfl_down_sync(~0U, 1, 1, 12);
    if (how == 8 && here) cooperative_groups::this_grid().sync();
    __syncthreads();
    out[(blockIdx.x + 4 * blockIdx.y) * 64 + self] = 1;
  })";

TEST_CASE_FIXTURE(OnDevice, "a failure names the kernel, the block and the thread") {
  const Kernel kernel = runtime.add_source(one_kernel, {{"k.cu", source}}).front();
  Ints out(40 * 64);
  const auto run = [&](int how) { stream.dispatch(kernel, how, out); };
  CHECK_REFUSED(run(1), kernel_failed,
                "failing.k: block (3, 7, 0), thread (0, 0, 0): the kernel trapped");
  CHECK_REFUSED(run(2), kernel_failed, "failing.k: block (3, 7, 0), thread (5, 2, 0): assert(",
                "k.cu:8");
  CHECK_REFUSED(run(3), kernel_failed, "thread (0, 0, 0): the kernel trapped");
  CHECK_REFUSED(run(4), kernel_failed, "failing.k: block (3, 7, 0), thread (0, 2, 0)",
                "its __syncwarp with the mask 0xffffffff can never complete",
                "thread (2, 3, 0) is waiting at __syncthreads");
  CHECK_REFUSED(run(5), kernel_failed, "its __ballot_sync",
                "thread (1, 0, 0) is waiting at __shfl_sync");
  CHECK_REFUSED(run(6), kernel_failed, "mask 0x0000000f, which leaves out its own lane, 5");
  CHECK_REFUSED(run(7), kernel_failed, "__shfl_down_sync has the width 12");
  CHECK_REFUSED(run(8), unsupported, "a barrier across the grid is not supported on the CPU");

  out.assign(out.size(), 0);
  run(0);
  CHECK(out == Ints(out.size(), 1));
}

TEST_CASE_FIXTURE(OnDevice, "from source, a library that only host code uses need not be there") {
  const auto add = [&](const std::string& body) {
    const std::string program =
        "#include <thrust/device_vector.h>\n#include <cublas_v2.h>\n#include <cub/cub.cuh>\n"
        "__global__ void k(int, int* out) { " +
        body +
        " }\n"
        "int main() { thrust::device_vector<int> v(3); cublasHandle_t h; cublasCreate(&h); }\n";
    return runtime
        .add_source(one_kernel + std::string("\nbuild.cpu = 'source'"), {{"k.cu", program}})
        .front();
  };
  Ints out(40 * 64);
  stream.dispatch(add("out[0] = 7;"), 0, out);
  CHECK(out[0] == 7);
  CHECK_REFUSED(stream.dispatch(add("__shared__ cub::WarpReduce<int>::TempStorage t;"), 0, out),
                build_failed, "cub/cub.cuh", "not there for the CPU");
}

}  // namespace
}  // namespace kerndock::test
