#pragma once

// The readers of tuning's three formats, each with what must hold for all that it accepts.

#include <string_view>

namespace kerndock::test {

void read_tuning(std::string_view bytes);
void read_shapes(std::string_view bytes);
void read_embedded(std::string_view bytes);

}  // namespace kerndock::test
