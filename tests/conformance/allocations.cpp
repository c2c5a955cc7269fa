#include <cstdlib>
#include <new>

#include "conformance/suite.hpp"

namespace {
thread_local long allocations = 0;
}

// These replace the library's too. The other forms of `new` call them.
void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*quiet*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace kerndock::test {
namespace {

template <class Work>
long allocations_in(const Work& work) {
  const long before = allocations;
  work();
  return allocations - before;
}

TEST_CASE_FIXTURE(OnDevice, "a dispatch of device buffers allocates nothing after the first") {
  const Kernel saxpy = runtime.kernel("saxpy");
  const Buffer<float> x = stream.upload(Floats(4096, 1));
  const Buffer<float> y = stream.upload(Floats(4096, 0));
  const Buffer<float> sums = stream.allocate<float>(64);
  const Buffer<float> own = stream.upload(Floats(4096, 0));
  const auto dispatches = [&] {
    stream.dispatch(saxpy, 2.0F, x, y, y);
    stream.dispatch("blas.saxpy", Launch{.block = {64}}, 2.0, x, y, y, 4096);
    stream.dispatch("row_sums", x.reshape({64, 64}), sums, nullptr);
    stream.dispatch("row_sums", x, sums, nullptr, arg("cols", 64));
    runtime.dispatch("saxpy", 1, x, own, own);
  };
  // This shows that the count does see into the library.
  CHECK(allocations_in(dispatches) > 0);
  CHECK(allocations_in([&] {
          for (int i = 0; i < 100; ++i) dispatches();
        }) == 0);
  CHECK(stream.download(y) == Floats(4096, 404));
}

}  // namespace
}  // namespace kerndock::test
