#include <optional>

#include "fake_driver/on_fake_driver.hpp"
#include "support/forks.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnFakeDriver, "auto takes the GPU, or the CPU where there is none") {
  CHECK(Runtime(Config{}).device() == "cuda:0");
  CHECK_REFUSED(Runtime(Config{.device = "cuda:1"}), no_device, "can't use cuda:1", "finds 1 GPU");
  fake.gpus = 0;
  CHECK(Runtime(Config{}).device() == "cpu");
  CHECK_REFUSED(Runtime(config), no_device, "can't use cuda", "finds no GPU");
}

TEST_CASE_FIXTURE(OnFakeDriver, "local-rank takes the GPUs in turn, by the innermost launcher") {
  fake.gpus = 4;
  const auto chosen = [] { return Runtime(Config{.device = "local-rank"}).device(); };
  CHECK(chosen() == "cuda:0");
  const std::array variables{"SLURM_LOCALID", "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK",
                             "LOCAL_RANK"};
  for (std::size_t i = 0; i < variables.size(); ++i) {
    ::setenv(variables[i], std::to_string(i + 3).c_str(), 1);
    CHECK(chosen() == "cuda:" + std::to_string((i + 3) % 4));
  }
  fake.gpus = 0;
  CHECK(chosen() == "cpu");
  ::setenv("LOCAL_RANK", "first", 1);
  CHECK_REFUSED(chosen(), bad_config, "LOCAL_RANK is 'first'");
  for (const char* variable : variables) ::unsetenv(variable);
}

TEST_CASE_FIXTURE(OnFakeDriver, "auto passes over the GPUs that other processes have taken") {
  fake.gpus = 3;
  fake.taken = {0, 1};
  CHECK(Runtime(Config{}).device() == "cuda:2");
  CHECK_REFUSED(Runtime(config), driver, "cuda:0 is taken", "exclusive-process mode");
  fake.taken.insert(2);
  CHECK_REFUSED(Runtime(Config{}), driver, "no GPU is free", "cuda:0 is taken", "cuda:2 is taken");
  fake.failures["cuDevicePrimaryCtxRetain"] = CUDA_ERROR_INVALID_DEVICE;
  CHECK_REFUSED(Runtime(Config{}), driver, "no GPU is free");
  fake.taken.clear();
  CHECK_REFUSED(Runtime(Config{}), driver, "starting the primary context failed on cuda:0");
}

TEST_CASE_FIXTURE(OnFakeDriver, "every error that lasts until the process ends is a fault") {
  // A fault is remembered for good, so it happens on a GPU that no other test uses.
  fake.gpus = 8;
  const Runtime runtime(Config{.device = "cuda:5"});
  Stream stream = runtime.stream();
  for (const int error :
       {214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
    CAPTURE(error);
    fake.sticky = static_cast<CUresult>(error);
    CHECK_REFUSED(stream.synchronize(), device_fault, "must restart");
  }
  fake.sticky = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  CHECK_REFUSED(stream.synchronize(), driver, "waiting for a stream");
}

TEST_CASE_FIXTURE(OnFakeDriver, "a driver that is there but broken is an error, even for auto") {
  fake.failures["cuInit"] = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  CHECK_REFUSED(Runtime(Config{}), driver, "doesn't start: FAKE_ERROR (injected)");
  fake.failures["cuInit"] = CUDA_ERROR_STUB_LIBRARY;
  CHECK_REFUSED(Runtime(Config{}), driver, "toolkit's stub", "LD_LIBRARY_PATH");
}

TEST_CASE_FIXTURE(OnFakeDriver, "a failed load keeps nothing, and the next dispatch tries again") {
  const Runtime runtime(config);
  Floats out(1);
  const auto call = [&] { runtime.dispatch("saxpy", 1, Floats{1}, Floats{1}, out); };
  fake.failures["cuLibraryGetKernel"] = CUDA_ERROR_INVALID_IMAGE;
  CHECK_REFUSED(call(), unsupported, "blas.saxpy", "rejects its");
  CHECK_REFUSED(call(), unsupported, "blas.saxpy", "rejects its");
  fake.failures.clear();
  call();
  CHECK(fake.launches.size() == 1);
}

TEST_CASE_FIXTURE(OnFakeDriver, "the schema is checked against the loaded kernel") {
  const Runtime runtime(config);
  Floats out(1);
  const auto call = [&] { runtime.dispatch("saxpy", 1, Floats{1}, Floats{1}, out); };
  fake.parameters[4] = {40, 8};
  CHECK_REFUSED(call(), bad_manifest, "blas.saxpy: n is 'u64 n'", "offset 32, but is at 40");
  fake.parameters[4] = {32, 4};
  CHECK_REFUSED(call(), bad_manifest, "n is 'u64 n'", "takes 8 bytes, but has 4");
  fake.parameters.pop_back();
  CHECK_REFUSED(call(), bad_manifest, "the schema has 5 parameters, but the kernel takes 4");
  CHECK(fake.launches.empty());
}

TEST_CASE_FIXTURE(OnFakeDriver,
                  "shared memory is opted in to once static and dynamic pass 48 KiB") {
  fake.static_shared = 16;
  const Runtime runtime(config);
  const Buffer<float> x = runtime.stream().allocate<float>(1);
  const auto with_shared = [&](int bytes) {
    return calls_in([&] { runtime.dispatch("saxpy", Launch{.shared = bytes}, 1, x, x, x); });
  };
  with_shared(0);
  CHECK(with_shared(48 * 1024 - 16) == Names{"cuLaunchKernelEx"});
  CHECK(with_shared(48 * 1024) == Names{"cuFuncSetAttribute", "cuLaunchKernelEx"});
  CHECK(with_shared(100 * 1024) == Names{"cuLaunchKernelEx"});
}

TEST_CASE_FIXTURE(OnFakeDriver, "running out of memory gives the sizes") {
  const Runtime runtime(config);
  fake.failures["cuMemAllocFromPoolAsync"] = CUDA_ERROR_OUT_OF_MEMORY;
  CHECK_REFUSED(runtime.stream().allocate<float>(1000), out_of_memory,
                "cuda:0 has no room for 4000 bytes: 100 of its 1073741824 are free");
}

TEST_CASE_FIXTURE(OnFakeDriver,
                  "after a fault, later calls report the first, and what was in flight") {
  // A fault is remembered for good, so it happens on a GPU that no other test uses.
  fake.gpus = 8;
  const Runtime runtime(Config{.device = "cuda:7"});
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.allocate<float>(1);
  stream.dispatch("saxpy", 1, x, x, x);
  fake.sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  const Error first = error_of([&] { stream.synchronize(); });
  CHECK(first.code() == Code::device_fault);
  CHECK_MENTIONS(first.what(), "crashed on cuda:7", "In flight: blas.saxpy.", "must restart");
  CHECK_REFUSED(stream.dispatch("saxpy", 1, x, x, x), device_fault, first.what());
  CHECK_REFUSED(Runtime(Config{.device = "cuda:7"}), device_fault, first.what());
}

TEST_CASE_FIXTURE(OnFakeDriver, "handles destroyed after the driver has gone stay quiet") {
  std::optional<Runtime> runtime(config);
  Buffer<float> x = runtime->stream().upload(Floats{1});
  Floats out(1);
  runtime->dispatch("saxpy", 1, x, x, out);
  fake.is_slow = true;
  for (int i = 0; i < 2; ++i) {
    Stream reader = runtime->stream();
    reader.copy(x, reader.allocate<float>(1));
  }
  fake.sticky = fake.failures["cuCtxPushCurrent"] = CUDA_ERROR_DEINITIALIZED;
  CHECK_NOTHROW(runtime.reset());
  CHECK_NOTHROW(x = {});
  CHECK(fake.live.size() == 1);  // The buffer, whose readers could not be waited for.
  fake.live.clear();
}

TEST_CASE_FIXTURE(WithAndWithoutPools,
                  "a forked child never calls the driver, not even to destroy") {
  std::optional<Runtime> runtime(config);
  Floats out(1);
  const auto call = [&] { runtime->dispatch("saxpy", 1, Floats{1}, Floats{1}, out); };
  call();
  fake.calls.clear();
  CHECK(holds_in_child([&] {
    const bool says_so = contains(error_of(call).what(), "forked child") &&
                         contains(error_of([&] { Runtime{config}; }).what(), "forked child");
    runtime.reset();
    return says_so && fake.calls.empty();
  }));
}

}  // namespace
}  // namespace kerndock::test
