// Failures and lists of strings in the C API.

#include <new>

#include "boundary.hpp"
#include "handles.hpp"

namespace kerndock::c {
namespace {

static_assert(KERNDOCK_ERROR_BAD_ARGUMENT == static_cast<int>(Code::bad_argument) &&
              KERNDOCK_ERROR_DATA_LOST == static_cast<int>(Code::data_lost));

/// Either `kept`'s, or one that needs no memory.
thread_local constinit const char* last_error = "";
thread_local constinit const char* last_kernel = "";
/// A handler that runs at exit may fail after its thread's objects have gone.
thread_local constinit bool is_ending = false;

struct KeptMessage {
  ~KeptMessage() {
    is_ending = true;
    last_error = last_kernel = "";
  }

  std::string text;
  std::string kernel;
};

kerndock_status note(kerndock_status status, const char* message,
                     const Error* error = nullptr) noexcept {
  last_kernel = "";
  last_error = "there was no room to keep the message";
  if (is_ending) return status;
  try {
    thread_local KeptMessage kept;
    last_error = kept.text.assign(message).c_str();
    if (error != nullptr) last_kernel = (kept.kernel = error->kernel()).c_str();
  } catch (const std::bad_alloc&) {
    // The message above stands.
  }
  return status;
}

}  // namespace

kerndock_status note_failure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return note(static_cast<kerndock_status>(error.code()), error.what(), &error);
  } catch (const std::bad_alloc&) {
    return note(KERNDOCK_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return note(KERNDOCK_ERROR_OTHER, error.what());
  } catch (...) {
    return note(KERNDOCK_ERROR_OTHER, "an exception of an unknown type was thrown");
  }
}

}  // namespace kerndock::c

const char* kerndock_last_error() { return kerndock::c::last_error; }

const char* kerndock_last_error_kernel() { return kerndock::c::last_kernel; }

void kerndock_set_interruption_check(bool (*is_interrupted)()) {
  kerndock::set_interruption_check(is_interrupted);
}

const char* kerndock_version() { return KERNDOCK_VERSION; }

size_t kerndock_strings_count(const kerndock_strings* strings) {
  return strings != nullptr ? strings->value.size() : 0;
}

const char* kerndock_strings_at(const kerndock_strings* strings, size_t index) {
  return index < kerndock_strings_count(strings) ? strings->value[index].c_str() : nullptr;
}

void kerndock_strings_destroy(kerndock_strings* strings) { kerndock::c::destroy(strings); }
