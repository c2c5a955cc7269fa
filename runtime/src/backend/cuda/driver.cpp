#include "backend/cuda/driver.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "base/fork.hpp"
#include "base/library.hpp"
#include "image/toolkit.hpp"

namespace kerndock::backend::cuda {
namespace {

// Not libcuda.so, which on a machine with the toolkit may be the stub for linking against.
constexpr const char* library_name = "libcuda.so.1";

Library open_library() {
  try {
    return Library::open(library_name);
  } catch (const Error& error) {
    if (!Library::exists(library_name)) {
      fail(Code::no_device, "there is no CUDA driver ({})", error.what());
    }
    fail(Code::driver, "the CUDA driver is there, but can't be loaded: {}", error.what());
  }
}

void check_not_stub(CUresult result) {
  if (result != CUDA_ERROR_STUB_LIBRARY) return;
  fail(Code::driver,
       "the {} that was found is the CUDA toolkit's stub, which is only for linking against; take "
       "its folder out of LD_LIBRARY_PATH, or use the device 'cpu'",
       library_name);
}

void check_has(bool is_there, const char* function) {
  if (!is_there) fail(Code::driver, "{} is broken: it has no {}", library_name, function);
}

template <class Function>
Function* find_or_fail(const Library& library, const char* name) {
  auto* function = library.find<Function>(name);
  check_has(function != nullptr, name);
  return function;
}

int read_version(const Library& library) {
  int version = 0;
  check_not_stub(
      find_or_fail<decltype(cuDriverGetVersion)>(library, "cuDriverGetVersion")(&version));
  if (version < api_version) {
    fail(Code::driver, "the driver supports CUDA {}, but Kerndock needs {} or later",
         image::spell_cuda_version(version), image::spell_cuda_version(api_version));
  }
  return version;
}

struct OpenDriver {
  Library library;
  Driver driver;
};

std::unique_ptr<OpenDriver> load() {
  auto open = std::make_unique<OpenDriver>(OpenDriver{open_library(), {}});
  Driver& driver = open->driver;
  driver.version = read_version(open->library);

  auto* look_up = find_or_fail<decltype(cuGetProcAddress)>(open->library, "cuGetProcAddress_v2");
  const auto find = [&](const char* name) {
    void* address = nullptr;
    check_not_stub(look_up(name, &address, api_version, CU_GET_PROC_ADDRESS_DEFAULT, nullptr));
    return address;
  };
#define KERNDOCK_FIND(name, version) \
  driver.name = reinterpret_cast<PFN_##name##_v##version>(find(#name));
  KERNDOCK_DRIVER_FUNCTIONS(KERNDOCK_FIND)
#undef KERNDOCK_FIND
#define KERNDOCK_NEED(name, version) check_has(driver.name != nullptr, #name);
  KERNDOCK_NEEDED_FUNCTIONS(KERNDOCK_NEED)
#undef KERNDOCK_NEED
#define KERNDOCK_WANT(name, version) driver.has_pools &= driver.name != nullptr;
  KERNDOCK_POOL_FUNCTIONS(KERNDOCK_WANT)
#undef KERNDOCK_WANT
#define KERNDOCK_WANT(name, version) driver.can_share &= driver.name != nullptr;
  KERNDOCK_SHARING_FUNCTIONS(KERNDOCK_WANT)
#undef KERNDOCK_WANT
#define KERNDOCK_WANT(name, version) driver.can_rewrite &= driver.name != nullptr;
  KERNDOCK_REWRITING_FUNCTIONS(KERNDOCK_WANT)
#undef KERNDOCK_WANT
  return open;
}

template <class... Arguments>
void disable(CUresult (*&function)(Arguments...)) {
  function = [](Arguments... /*ignored*/) { return CUDA_ERROR_NOT_INITIALIZED; };
}

constinit std::atomic<Driver*> loaded_driver{nullptr};

/// In a forked child most of the driver's functions fail, but some crash.
void disable_in_child() {
  Driver* driver = loaded_driver;
  if (driver == nullptr) return;
  driver->forked = true;
#define KERNDOCK_DISABLE(name, version) disable(driver->name);
  KERNDOCK_DRIVER_FUNCTIONS(KERNDOCK_DISABLE)
#undef KERNDOCK_DISABLE
}

// Loading is slow, and a static's own guard would hang a child that was forked meanwhile.
const Driver& the_driver() {
  if (const Driver* driver = loaded_driver) return *driver;
  static constinit ForkSafeMutex loading;
  const std::lock_guard lock(loading);
  if (loaded_driver == nullptr) {
    std::unique_ptr<OpenDriver> open = load();
    on_fork(disable_in_child);
    loaded_driver = &open.release()->driver;
  }
  return *loaded_driver;
}

}  // namespace

std::string Driver::describe(CUresult result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return text("CUDA error {}", static_cast<int>(result));
  }
  return text("{} ({})", name, meaning);
}

std::string Driver::version_name() const { return image::spell_cuda_version(version); }

void check_not_forked(const Driver& driver) {
  if (!driver.forked) return;
  fail(Code::driver,
       "CUDA can't be used in a forked child of a process that has used it; fork before making a "
       "Runtime, or start the child with exec");
}

const Driver& open_driver() {
  const Driver& driver = the_driver();
  const CUresult result = driver.cuInit(0);
  if (result == CUDA_SUCCESS) return driver;
  check_not_stub(result);
  if (result == CUDA_ERROR_NO_DEVICE) fail(Code::no_device, "the CUDA driver finds no GPU");
  check_not_forked(driver);
  fail(Code::driver, "the CUDA driver is there, but doesn't start: {}", driver.describe(result));
}

}  // namespace kerndock::backend::cuda
