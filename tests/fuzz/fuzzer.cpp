// libFuzzer's entry points. The program's name, `fuzz_NAME`, chooses the parser. If `corpus/NAME`
// is not in the working folder yet, it is made and given the seeds.

#include <algorithm>
#include <cstdint>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "fuzz/parsers.hpp"

namespace {

using namespace kerndock;

const test::Parser* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** words) {
  const std::string_view program = **words;
  for (const test::Parser& parser : test::parsers()) {
    if (program.ends_with(text("fuzz_{}", parser.name))) chosen = &parser;
  }
  if (chosen == nullptr) fail(Code::not_found, "{} is named after no parser", program);
  const fs::path corpus = fs::path("corpus") / chosen->name;
  if (!fs::create_directories(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : test::seeds_for(chosen->name)) {
    write_file(corpus / text("seed-{}", ++number), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->read({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    if (*error.what() == '\0') throw;
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
