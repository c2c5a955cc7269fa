#pragma once

// Frames in PNG files. In memory a pixel is four bytes: red, green, blue and alpha.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <kerndock/layout.hpp>

/// `room_for` is given `{rows, cols, 4}`, and says where the pixels go.
void read_png(const std::filesystem::path& file,
              const std::function<std::uint8_t*(const kerndock::Shape&)>& room_for);

void write_png(const std::filesystem::path& file, const kerndock::Shape& shape,
               const std::uint8_t* pixels);
