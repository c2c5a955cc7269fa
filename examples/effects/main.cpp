// A host that knows no effect by name. docs/hosts.md goes through it.

#include <algorithm>
#include <cstring>
#include <iostream>
#include <span>
#include <sstream>
#include <stdexcept>

#include "catalogue.hpp"
#include "renderer.hpp"

namespace fs = std::filesystem;

namespace {

Settings read_settings(std::span<const std::string> words) {
  Settings settings;
  for (const std::string& word : words) {
    std::istringstream in(word);
    std::string name;
    if (!std::getline(in, name, '=') || !(in >> settings[name]) || !in.eof()) {
      throw std::runtime_error("'" + word + "' is not NAME=NUMBER");
    }
  }
  return settings;
}

/// In order, with 9.png before 10.png.
std::vector<fs::path> frames_in(const fs::path& folder) {
  std::vector<fs::path> frames;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (::strcasecmp(file.extension().c_str(), ".png") == 0) frames.push_back(file);
  }
  if (frames.empty()) throw std::runtime_error(folder.string() + " has no PNG files");
  std::sort(frames.begin(), frames.end(), [](const fs::path& one, const fs::path& other) {
    return ::strverscmp(one.c_str(), other.c_str()) < 0;
  });
  return frames;
}

void render(Renderer& renderer, const fs::path& from, const fs::path& to) {
  const std::vector<fs::path> frames = frames_in(from);
  fs::create_directories(to);
  if (fs::equivalent(from, to)) throw std::runtime_error("the results would replace the frames");
  for (const fs::path& frame : frames) renderer.add(frame, to / frame.filename());
  renderer.finish();
  std::cout << "frames = " << frames.size() << '\n';
}

void run(const std::vector<std::string>& words) {
  const kerndock::Runtime runtime(kerndock::Config::from_file(words[0]));
  if (words.size() == 1) {
    print_filters(runtime);
    std::cout << "The chain is ";
    return print_kernel(runtime.kernel("chain").info());
  }
  Renderer renderer(runtime, runtime.kernel("chain"), read_settings(std::span(words).subspan(3)));
  render(renderer, words[1], words[2]);
}

}  // namespace

int main(int count, char** words) {
  if (count != 2 && count < 4) {
    std::cerr
        << "usage: effects DEPLOYMENT                          lists the filters\n"
           "       effects DEPLOYMENT FROM TO [NAME=VALUE...]  runs its chain over a folder\n";
    return 2;
  }
  try {
    run({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "effects: " << error.what() << '\n';
    return 1;
  }
}
