#include "backend/cuda/assembler.hpp"

#include <array>

#include "base/fail.hpp"

namespace kerndock::backend::cuda {

std::string assemble(const Gpu& gpu, const std::string& ptx) {
  const Driver& driver = gpu.driver;
  const Entered entered(gpu);
  std::array<char, 2048> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), from_device(log.size() - 1)};
  const Owned<CUlinkState> link = gpu.make(
      "starting the assembler",
      [&](CUlinkState* made) {
        return driver.cuLinkCreate(options.size(), options.data(), values.data(), made);
      },
      driver.cuLinkDestroy);

  void* cubin = nullptr;
  std::size_t size = 0;
  CUresult result =
      driver.cuLinkAddData(link.get(), CU_JIT_INPUT_PTX, const_cast<char*>(ptx.c_str()),
                           ptx.size() + 1, "rewritten", 0, nullptr, nullptr);
  if (result == CUDA_SUCCESS) result = driver.cuLinkComplete(link.get(), &cubin, &size);
  if (result != CUDA_SUCCESS) {
    fail(Code::build_failed, "the driver's assembler gave {}{}{}", driver.describe(result),
         log[0] != '\0' ? "\n" : "", log.data());
  }
  return {static_cast<const char*>(cubin), size};
}

}  // namespace kerndock::backend::cuda
