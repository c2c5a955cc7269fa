#pragma once

namespace std {
using ::ptrdiff_t, ::size_t;
}
