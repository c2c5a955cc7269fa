// What holds for any input, tried on some that are made from a fixed seed.

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "fuzz/parsers.hpp"
#include "schema/type.hpp"
#include "support/checks.hpp"
#include "tools/arrays/npy.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::test {
namespace {

struct Seeded {
  std::mt19937_64 random{2718};

  std::size_t below(std::size_t limit) { return random() % limit; }

  void damage(std::string& bytes) {
    const std::array<std::string, 8> pieces{std::string(8, '\xff'),
                                            std::string(4, '\0'),
                                            "9223372036854775807",
                                            "\n",
                                            "\"",
                                            "(",
                                            "[",
                                            "-"};
    const std::size_t at = below(bytes.size() + 1);
    const std::string& piece = pieces.at(below(pieces.size()));
    switch (below(6)) {
      case 0: return bytes.resize(at);
      case 1: bytes.erase(at, below(16)); return;
      case 2: bytes.insert(at, piece); return;
      case 3: bytes.insert(at, bytes.substr(below(bytes.size() + 1), below(64))); return;
      case 4: bytes.replace(at, piece.size(), piece); return;
      default: bytes.replace(at, 1, 1, static_cast<char>(random()));
    }
  }

  tools::Array finite_array(Element element) {
    tools::Array array =
        tools::Array::zeros(schema::scalar_type(element), {1 + below(5), 1 + below(5)});
    const auto has_nan = [&] { return contains(tools::to_csv(array), "nan"); };
    do {
      std::generate(array.bytes.begin(), array.bytes.end(),
                    [&] { return static_cast<char>(random()); });
    } while (has_nan());
    return array;
  }
};

bool accepts(const Parser& parser, const std::string& input) {
  // A copy with no room to spare lets a sanitizer see a read past the end.
  const std::vector<char> exact(input.begin(), input.end());
  try {
    parser.read({exact.data(), exact.size()});
    return true;
  } catch (const Error& error) {
    CHECK(*error.what() != '\0');
    return false;
  }
}

TEST_CASE_FIXTURE(Seeded,
                  "each parser reads a damaged input or refuses it, and does nothing else") {
  for (const Parser& parser : parsers()) {
    INFO(std::string(parser.name));
    const std::vector<std::string> seeds = seeds_for(parser.name);
    if (seeds.empty()) {
      MESSAGE("skipped: its seeds need the CUDA toolkit");
      REQUIRE(parser.name == "cubin");
      continue;
    }
    CHECK(std::any_of(seeds.begin(), seeds.end(),
                      [&](const std::string& seed) { return accepts(parser, seed); }));
    for (int trial = 0; trial < 1000; ++trial) {
      CAPTURE(trial);
      std::string input = seeds[below(seeds.size())];
      for (std::size_t changes = 1 + below(3); changes != 0; --changes) damage(input);
      CHECK_NOTHROW(accepts(parser, input));
    }
  }
}

TEST_CASE_FIXTURE(Seeded, "an array of any type comes back from CSV and from .npy, bit for bit") {
  for (int trial = 0; trial < 500; ++trial) {
    const auto element = static_cast<Element>(1 + below(static_cast<int>(Element::c128)));
    const tools::Array array = finite_array(element);
    const std::string csv = tools::to_csv(array);
    CAPTURE(csv);
    const std::string european =
        replace_all(replace_all(replace_all(csv, ",", ";"), ".", ","), "\n", "\r\n");
    for (const std::string& saved : {csv, "sep=;\n" + european}) {
      const tools::Array read = tools::parse_table(decode_text(saved), {array.type, 2});
      CHECK(read.layout.shape() == array.layout.shape());
      CHECK(read.bytes == array.bytes);
    }
    if (element != Element::bf16) {
      CHECK(tools::parse_npy(tools::npy_header(array) + array.bytes).bytes == array.bytes);
    }
  }
}

}  // namespace
}  // namespace kerndock::test
