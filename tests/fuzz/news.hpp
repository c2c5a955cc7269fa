#pragma once

// The host's readers of what a worker sends, as the fuzzers call them, and their seeds.

#include <string>
#include <string_view>
#include <vector>

namespace kerndock::test {

/// The first byte chooses the reader.
void read_news(std::string_view bytes);
std::vector<std::string> news_seeds();

}  // namespace kerndock::test
