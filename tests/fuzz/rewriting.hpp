#pragma once

// The graph compiler's passes, as a fuzz target.

#include <string_view>

namespace kerndock::test {

void rewrite_ptx(std::string_view bytes);

}  // namespace kerndock::test
