#include "backend/cuda/cuda_module.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "backend/global.hpp"
#include "base/fail.hpp"
#include "image/parameter_place.hpp"
#include "image/survey.hpp"
#include "image/target.hpp"
#include "image/toolkit.hpp"
#include "ptx/parse.hpp"

namespace kerndock::backend::cuda {
namespace {

/// Whether `result` is the driver's verdict on an image, so that another might do.
bool rejects_image(CUresult result) {
  switch (result) {
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    case CUDA_ERROR_INVALID_SOURCE: return true;
    default: return false;
  }
}

class CudaModule final : public Module {
 public:
  /// Throws `unsupported` if the driver rejects the image.
  CudaModule(std::shared_ptr<const Gpu> gpu, image::Image image)
      : gpu_(std::move(gpu)), driver_(gpu_->driver), image_(std::move(image)) {
    const Entered entered(*gpu_);
    CUlibrary library = nullptr;
    check_image(driver_.cuLibraryLoadData(&library, image_.data.data(), options_.data(),
                                          option_values_.data(), options_.size(), nullptr, nullptr,
                                          0));
    library_ = Owned<CUlibrary>(library, {&driver_, &driver_.cuLibraryUnload});
    // The driver looks at an image only when a kernel is asked for.
    const auto kernel =
        std::find_if(image_.symbols.begin(), image_.symbols.end(),
                     [](const image::Symbol& symbol) { return !symbol.is_global(); });
    if (kernel != image_.symbols.end()) find_kernel(*kernel);
  }

  // Unloading waits for the kernels that are queued. To wait for them here, by synchronizing the
  // context, would spoil any capture that is under way.
  ~CudaModule() override {
    const Entered entered(*gpu_, std::nothrow);
    library_.reset();
  }

  [[nodiscard]] const image::Image& image() const override { return image_; }

  std::unique_ptr<Function> function(const image::Symbol& symbol, const std::string& name,
                                     bool with_parameters) override {
    const Entered entered(*gpu_);
    CUkernel kernel = find_kernel(symbol);
    CUfunction function = nullptr;
    check_image(driver_.cuKernelGetFunction(&function, kernel));
    const auto outline = survey_.kernels.find(symbol.device_name);
    auto made = std::make_unique<CudaFunction>(
        *gpu_, function, name,
        outline != survey_.kernels.end() ? outline->second.rules : image::LaunchRules{});
    if (!with_parameters) return made;
    for (const auto& [offset, size] : places_of(kernel, symbol)) {
      made->parameter_offsets.push_back(offset);
      made->parameter_sizes.push_back(size);
    }
    return made;
  }

  [[nodiscard]] bool has_writable_globals() const override { return survey_.has_writable_globals; }

  std::unique_ptr<Global> global(const image::Symbol& symbol) override {
    const Entered entered(*gpu_);
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    check_found(
        driver_.cuLibraryGetGlobal(&address, &bytes, library_.get(), symbol.device_name.c_str()),
        symbol);
    return std::make_unique<GlobalInMemory>(std::span(from_device(address), bytes));
  }

 private:
  CUkernel find_kernel(const image::Symbol& symbol) {
    CUkernel kernel = nullptr;
    check_found(driver_.cuLibraryGetKernel(&kernel, library_.get(), symbol.device_name.c_str()),
                symbol);
    return kernel;
  }

  std::vector<image::ParameterPlace> places_of(CUkernel kernel, const image::Symbol& symbol) const {
    // The driver shows where the list ends only by an error, which debugging tools would report.
    const auto outline = survey_.kernels.find(symbol.device_name);
    std::vector<image::ParameterPlace> places;
    while (outline == survey_.kernels.end() || places.size() < outline->second.parameter_count) {
      std::size_t offset = 0;
      std::size_t size = 0;
      const CUresult result = driver_.cuKernelGetParamInfo(kernel, places.size(), &offset, &size);
      if (result == CUDA_ERROR_INVALID_VALUE) break;
      gpu_->check(result, "reading a kernel's parameters");
      places.push_back({offset, size});
    }
    return places;
  }

  void check_found(CUresult result, const image::Symbol& symbol) const {
    if (result == CUDA_ERROR_NOT_FOUND) {
      fail(Code::bad_plugin, "its {} has nothing called {}", image_.label(), symbol.device_name);
    }
    check_image(result);
  }

  void check_image(CUresult result) const {
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      fail(Code::unsupported,
           "its {} is version {}, which is newer than this driver (CUDA {}) can compile",
           image_.label(), ptx::parse_declarations(image_.data).version, driver_.version_name());
    }
    if (rejects_image(result)) {
      fail(Code::unsupported, "the driver (CUDA {}) rejects its {}: {}{}{}", driver_.version_name(),
           image_.label(), driver_.describe(result), log_[0] != '\0' ? "\n" : "", log_.data());
    }
    gpu_->check(result, "loading the code");
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  image::Image image_;
  image::Survey survey_ = image::survey(image_);
  // The driver may compile PTX at any time, so the log's place lasts as long as the library.
  std::array<char, 2048> log_{};
  std::array<CUjit_option, 2> options_{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> option_values_{log_.data(), from_device(log_.size() - 1)};
  Owned<CUlibrary> library_;
};

[[noreturn]] void refuse_images(const Gpu& gpu, std::span<const image::Image> images) {
  std::vector<std::string> present;
  std::string reason;
  for (const image::Image& image : images) {
    if (!image.is_for_gpu()) continue;
    if (image.absent_because.empty()) {
      present.push_back(image.label());
    } else if (image::Target::parse(image.target).value_or(image::Target{}).arch <=
               gpu.info().arch) {
      reason = image.absent_because;
    }
  }
  fail(Code::unsupported, "it has no code for {} (sm_{}){}{}", gpu.info().name, gpu.info().arch,
       present.empty() ? "" : ", only " + list_of(present, "and"),
       reason.empty() ? "" : ", because " + reason);
}

}  // namespace

CudaFunction::CudaFunction(const Gpu& gpu, CUfunction handle, const std::string& kernel,
                           const image::LaunchRules& rules)
    : handle_(handle), reported_name_(kernel), gpu_(gpu) {
  name = kernel;
  limits = gpu.limits();
  limits.rules = rules;
  limits.threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits.static_shared = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  shared_allowed_ = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

int CudaFunction::attribute(CUfunction_attribute attribute) const {
  int value = 0;
  gpu_.check(gpu_.driver.cuFuncGetAttribute(&value, attribute, handle_),
             "reading a kernel's properties");
  return value;
}

void CudaFunction::allow_shared(std::int64_t bytes) const {
  if (bytes <= shared_allowed_.load(std::memory_order_acquire)) return;
  // Always to the most there is, so that threads which race here agree.
  const Entered entered(gpu_);
  const auto most = static_cast<int>(limits.shared - limits.static_shared);
  gpu_.check(gpu_.driver.cuFuncSetAttribute(handle_,
                                            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most),
             "opting in to large shared memory");
  shared_allowed_.store(most, std::memory_order_release);
}

int CudaFunction::resident_blocks(int threads, std::size_t shared) const {
  allow_shared(static_cast<std::int64_t>(shared));
  const Entered entered(gpu_);
  int blocks = 0;
  gpu_.check(
      gpu_.driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, handle_, threads, shared),
      "working out a kernel's occupancy");
  return blocks;
}

std::size_t CudaFunction::local_bytes() const {
  const Entered entered(gpu_);
  return attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
}

void CudaFunction::prepare_for(const schema::Geometry& geometry) const {
  allow_shared(geometry.shared);
  if (!geometry.cooperative) return;
  if (!gpu_.can_cooperate()) {
    fail(Code::unsupported, "{}: it is cooperative, but {} has no cooperative launches", name,
         gpu_.info().name);
  }
  const int limit =
      gpu_.info().sms *
      resident_blocks(static_cast<int>(geometry.threads_per_block()), geometry.shared);
  if (geometry.blocks() <= limit) return;
  fail(Code::bad_launch,
       "{}: a cooperative grid of {} blocks must all run at once, but the limit is {}", name,
       schema::spell_axes(geometry.grid), limit);
}

std::unique_ptr<Module> load_module(const std::shared_ptr<const Gpu>& gpu,
                                    std::span<const image::Image> images) {
  std::vector<std::string> rejections;
  int toolkit = 0;
  for (const image::Image* image : image::images_for_gpu(images, gpu->info().arch)) {
    try {
      return std::make_unique<CudaModule>(gpu, *image);
    } catch (const Error& error) {
      if (error.code() != Code::unsupported) throw;
      rejections.emplace_back(error.what());
      toolkit = std::max(toolkit, image::toolkit_of(*image));
    }
  }
  if (rejections.empty()) refuse_images(*gpu, images);
  const std::string why = join(rejections, "; and ");
  if (toolkit <= gpu->driver.version) fail(Code::unsupported, "{}", why);
  fail(Code::unsupported, "{}. It was compiled by CUDA {}. {}", why,
       image::spell_cuda_version(toolkit), image::advise_on_toolkit(toolkit, gpu->driver.version));
}

}  // namespace kerndock::backend::cuda
