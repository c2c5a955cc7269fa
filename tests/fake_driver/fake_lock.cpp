// The fake driver's lock, and the hiding of it from ThreadSanitizer.

#include <mutex>

#include "fake_driver/fake_calls.hpp"

// These are null unless ThreadSanitizer is in the process.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] void AnnotateIgnoreSyncBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreSyncEnd(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}
// NOLINTEND(readability-identifier-naming)

namespace kerndock::test {
namespace {

constinit std::mutex mutex;

void annotate(void (*annotation)(const char*, int)) {
  if (annotation != nullptr) annotation(__FILE__, __LINE__);
}

}  // namespace

Lock::Lock() {
  annotate(AnnotateIgnoreSyncBegin);
  annotate(AnnotateIgnoreReadsBegin);
  annotate(AnnotateIgnoreWritesBegin);
  mutex.lock();
}

Lock::~Lock() {
  mutex.unlock();
  annotate(AnnotateIgnoreWritesEnd);
  annotate(AnnotateIgnoreReadsEnd);
  annotate(AnnotateIgnoreSyncEnd);
  run_destructors();
}

}  // namespace kerndock::test
