#include <cublas_v2.h>

#include <algorithm>
#include <kerndock/host.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace {

void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(action) + " failed: " + cublasGetStatusString(status));
}

/// One handle for each GPU, which a call holds while it queues its work.
class Handle {
 public:
  explicit Handle(const kerndock::HostCall& call) : lock_(mutex) {
    if (call.on_cpu()) throw std::runtime_error("cuBLAS needs a GPU, and this is the CPU");
    static std::map<int, Owned> handles;
    if (!handles.contains(call.device())) {
      check(cublasCreate(&handle_), "starting cuBLAS");
      handles.emplace(call.device(), Owned(handle_, cublasDestroy));
    }
    handle_ = handles.at(call.device()).get();
    check(cublasSetStream(handle_, static_cast<cudaStream_t>(call.stream())), "setting the stream");
  }

  [[nodiscard]] cublasHandle_t get() const { return handle_; }

 private:
  using Owned = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

  static inline std::mutex mutex;
  std::lock_guard<std::mutex> lock_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace

template <class T>
void gemm(kerndock::HostCall& call, const T* a, const T* b, T* c, int m, int n, int k) {
  const Handle handle(call);
  if (m == 0 || n == 0) return;
  constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_16F;
  const float one = 1;
  const float zero = 0;
  // cuBLAS reads a row-major matrix as its transpose, so it is asked for c' = b' a'.
  check(cublasGemmEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, type, n, a, type,
                     std::max(k, 1), &zero, c, type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}
