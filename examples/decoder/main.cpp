// Decodes a few tokens by replaying one recorded step, and checks each against a reference.

#include <algorithm>
#include <iostream>

#include "decoder.hpp"
#include "reference.hpp"

int main() try {
  kerndock::Config config = kerndock::Config::from_environment();
  config.plugin_paths.emplace_back(KERNELS);
  const kerndock::Runtime runtime(config);
  kerndock::Stream stream = runtime.stream();
  const decoder::Model model({.width = 256, .layers = 2, .tokens = 512});
  const decoder::Decoder decoder(stream, model);
  decoder::Reference reference(model);

  kerndock::Graph step = stream.record([&] { decoder.step(stream, 0, 0); });
  step.optimize();

  double worst = 0;
  std::uint32_t token = 1;
  for (std::uint32_t position = 0; position < 20; ++position) {
    decoder::Decoder::change(step, token, position);
    stream.replay(step);
    const std::vector<float> scores = stream.download(decoder.scores);
    const std::vector<double> expected = reference.step(token);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double error = std::abs(scores[i] - expected[i]);
      worst = std::isnan(error) ? INFINITY : std::max(worst, error);
    }
    token = static_cast<std::uint32_t>(std::ranges::max_element(scores) - scores.begin());
    std::cout << token << ' ';
  }
  std::cout << '\n'
            << step.size() << " calls in " << step.launches() << " launches\n"
            << "the scores are within " << worst << " of the reference's\n";
  return worst < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
