#include "base/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/fail.hpp"

namespace kerndock {

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  return size;
}

std::size_t whole_pages(std::size_t bytes) { return bytes + (-bytes & (page_size() - 1)); }

Pages::Pages(std::size_t bytes) {
  void* start =
      ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    fail(Code::out_of_memory, "the process has no room for {} more bytes of addresses", bytes);
  }
  range_ = {static_cast<std::byte*>(start), bytes};
}

Pages::~Pages() {
  if (!range_.empty()) ::munmap(range_.data(), range_.size());
}

std::span<std::byte> Pages::open(std::size_t offset, std::size_t bytes, Access access) const {
  const int protection = access == Access::read ? PROT_READ : PROT_READ | PROT_WRITE;
  if (::mprotect(range_.data() + offset, bytes, protection) != 0) {
    fail(Code::out_of_memory, "the process has run out of memory, or of vm.max_map_count");
  }
  return range_.subspan(offset, bytes);
}

}  // namespace kerndock
