#pragma once

// `std::size_t` and `std::ptrdiff_t`, for NVRTC.

namespace std {
using ::ptrdiff_t, ::size_t;
}
