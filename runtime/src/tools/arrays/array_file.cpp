#include "tools/arrays/array_file.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/encoding.hpp"
#include "base/fail.hpp"
#include "tools/arrays/npy.hpp"
#include "tools/arrays/png.hpp"
#include "tools/arrays/pnm.hpp"

namespace kerndock::tools {
namespace {

std::string extension_of(const fs::path& path) { return to_lower(path.extension().native()); }

Array from_raw(std::string bytes, Type type) {
  if (bytes.size() % type.size != 0) {
    fail(Code::io, "it has {} bytes, which is not a whole number of {}, at {} each", bytes.size(),
         to_string(type), type.size);
  }
  const Type lane = lane_type(type);
  return {lane, Layout(Shape{bytes.size() / lane.size}), std::move(bytes)};
}

/// NumPy has no 8-bit floats, so people save their codes as bytes, which would be read as values.
void check_is_not_codes(Type stored, Type wanted) {
  if (!schema::is_fp8(wanted.element)) return;
  if (stored != type_of<std::uint8_t> && stored != type_of<std::int8_t>) return;
  fail(Code::io,
       "it holds {}, which could be the values of {} or their codes; save values as float32, or "
       "codes in a .bin file",
       to_string(stored), to_string(wanted));
}

bool is_for_picture(const std::string& extension) {
  return extension == ".png" || extension == ".pgm" || extension == ".ppm" || extension == ".pnm";
}

bool can_be_written(const std::string& extension) {
  return extension == ".npy" || extension == ".csv" || is_for_picture(extension);
}

/// A pipe has no extension to go by.
bool is_picture(std::string_view start, const std::string& extension) {
  if (is_for_picture(extension) || (is_png(start) && extension != ".bin")) return true;
  return extension.empty() && is_pnm(start);
}

Picture parse_picture(std::string_view bytes, const std::string& extension, Reading reading) {
  const bool as_png = is_png(bytes) || (extension == ".png" && !bytes.starts_with('P'));
  return as_png ? parse_png(bytes, reading) : parse_pnm(bytes, reading);
}

std::string format_picture(Picture picture, const std::string& extension, const Wanted& wanted) {
  if (extension == ".png") return to_png(picture);
  const bool colour = extension == ".pnm" ? picture.channels.has_colour() : extension == ".ppm";
  return to_pnm(keep_colour(std::move(picture), Channels::with(colour, false), wanted,
                            "a .pgm is grey; write a .ppm or a .png"));
}

Array parse_array(std::string bytes, const std::string& extension, const Wanted& wanted,
                  Pictures& pictures) {
  if (is_npy(bytes) || extension == ".npy") {
    Array stored = parse_npy(std::move(bytes));
    check_is_not_codes(stored.type, wanted.type);
    return convert(std::move(stored), lane_type(wanted.type));
  }
  if (extension == ".bin") return from_raw(std::move(bytes), wanted.type);
  if (bytes.starts_with("\xFF\xD8\xFF")) fail(Code::io, "it is a JPEG; convert it to PNG");
  if (is_picture(bytes, extension)) {
    return pictures.to_array(parse_picture(std::exchange(bytes, {}), extension, Reading::all),
                             wanted);
  }
  if (bytes.starts_with("PK\3\4")) {
    fail(Code::io, "it is a zip archive, as .npz and .xlsx are; save the array as .npy or .csv");
  }
  return parse_table(decode_text(std::move(bytes)), wanted);
}

}  // namespace

Array read_array_file(const InputFiles& files, const fs::path& path, const Wanted& wanted,
                      Pictures& pictures) {
  std::string bytes = files.read(path);
  return with_context(path.native(), [&] {
    return parse_array(std::move(bytes), extension_of(path), wanted, pictures);
  });
}

std::optional<Type> type_for_file(const InputFiles& files, const fs::path& path,
                                  std::span<const Type> types) {
  const std::string start = files.read_start(path, 1 << 20);
  if (is_npy(start)) {
    const Type stored = with_context(path.native(), [&] { return npy_type(start); });
    const auto found = std::find_if(types.begin(), types.end(),
                                    [&](Type type) { return lane_type(type) == stored; });
    return found != types.end() ? std::optional(*found) : std::nullopt;
  }
  if (!is_picture(start, extension_of(path))) return std::nullopt;
  try {
    const Picture header = parse_picture(files.read(path), extension_of(path), Reading::header);
    return *std::min_element(types.begin(), types.end(), [&](Type one, Type other) {
      return misfit(header, one) < misfit(header, other);
    });
  } catch (const Error&) {
    return std::nullopt;  // To read it will say what is wrong, and for which parameter.
  }
}

bool looks_like_a_file(const fs::path& word) {
  return can_be_written(extension_of(word)) || extension_of(word) == ".bin" || is_file(word);
}

void check_destination(const fs::path& path) {
  if (!can_be_written(extension_of(path))) {
    fail(Code::bad_argument, "'{}' must end in .npy or .csv, or for an image in .png, .pgm or .ppm",
         path.native());
  }
  if (path.has_parent_path() && !is_folder(path.parent_path())) {
    fail(Code::io, "can't write {}: there is no folder {}", path.native(),
         path.parent_path().native());
  }
}

void write_array_file(const fs::path& path, const Array& array, const Wanted& wanted,
                      const Pictures& pictures) {
  if (is_for_picture(extension_of(path))) {
    const std::string bytes = with_context(path.native(), [&] {
      const Whites whites = extension_of(path) == ".png" ? Whites::full : Whites::any;
      return format_picture(pictures.from_array(array, wanted, whites), extension_of(path), wanted);
    });
    overwrite_file(path, std::array<std::string_view, 1>{bytes});
  } else if (extension_of(path) == ".csv") {
    overwrite_file(path, std::array<std::string_view, 1>{to_csv(array)});
  } else if (array.type.element == Element::bf16 || schema::is_fp8(array.type.element)) {
    write_array_file(path, convert(array, type_of<float>));
  } else {
    overwrite_file(path, std::array<std::string_view, 2>{npy_header(array), array.bytes});
  }
}

}  // namespace kerndock::tools
