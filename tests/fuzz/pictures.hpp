#pragma once

// The readers of images, as parsers.

#include <string>
#include <string_view>
#include <vector>

namespace kerndock::test {

void read_png(std::string_view bytes);
void read_pnm(std::string_view bytes);

std::vector<std::string> png_seeds();
std::vector<std::string> pnm_seeds();

}  // namespace kerndock::test
