#include "compile/prebuilt.hpp"

namespace kerndock {

std::vector<Image> read_prebuilt(const Unit& unit, const fs::path& /*folder*/) {
  unit.refuse(unit.entries.front(), "prebuilt images are not supported");
}

}  // namespace kerndock
