#include "mri/pipeline/step_pictures.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracta::mri {
namespace {

struct StepWords {
  const char* title;
  /// After the volume's number and b.
  const char* advice;
};

constexpr PerStep<StepWords> kStepWords{{{
    {"Denoising", "What was removed is shown five times as bright, and should show no anatomy."},
    {"Unringing", "What was removed is shown five times as bright. It should be ripples along sharp edges."},
    {"Distortion",
     "The two phase encodings stretch and squeeze the brain in opposite ways, and its true shape lies "
     "between them."},
    {"Motion and eddy currents",
     "It is the one that lay furthest off. Afterwards its brain should fill the outline."},
    {"Bias", "Afterwards the white matter should be about equally bright throughout."},
}}};

}  // namespace

StepPictures::StepPictures(const Series& series, std::shared_ptr<const Mask> brain)
    : series_(series), brain_(std::move(brain)) {}

void StepPictures::before(CleanStep step, std::size_t volume) {
  if (brain_) kept_.of(step).push_back({volume, image_of(series_.grid(), series_.volumes()[volume])});
}

void StepPictures::after(CleanStep step, const Host& host, const Mask* outline) {
  const std::vector<Kept> kept = std::move(kept_.of(step));
  if (kept.empty()) return;
  const auto& [volume, before] = kept.front();
  const Window window{0, automatic_window(before, 0).white};
  const auto grey = [](const Image& image, std::size_t shown, Window range) {
    return [=] { return grey_backdrop(image, shown, range); };
  };
  std::vector<Panel> panels{{"before", grey(before, 0, window)},
                            {"after", grey(series_.samples.image, volume, window)}};
  if (step == CleanStep::distortion)
    panels.insert(panels.begin() + 1, {"reversed", grey(kept.back().image, 0, window)});
  if (step == CleanStep::denoise || step == CleanStep::unring) {
    const FloatImage removed(series_.grid(), 1);
    std::ranges::transform(float_samples(before), series_.volumes()[volume], removed.values.begin(),
                           std::minus());
    panels.push_back({"removed", grey(removed.image, 0, {-window.white / 10, window.white / 10})});
  }
  const auto& [title, advice] = kStepWords.of(step);
  comparisons.push_back(compare(
      panels, *brain_, outline, title,
      fmt::format("Volume {}, at b = {:.0f}. {}", volume, series_.gradients[volume].b, advice), host));
}

}  // namespace tracta::mri
