#include "fuzz/atlas.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/math/algebra.hpp"
#include "mri/atlas_io/dsi_studio.hpp"
#include "mri/volume/samples.hpp"
#include "support/mat_files.hpp"

namespace tracta::fuzz {

void fuzz_fib(std::string_view input, const testing::Scratch& folder) {
  const auto [anisotropy, isotropic, peaks] =
      mri::read_fib_template(testing::write_gzipped(folder, "in.fib.gz", input));
  if (!is_invertible(peaks.grid.voxel_to_world)) throw std::logic_error("a grid cannot be inverted");
  for (const Image& image : {anisotropy, isotropic, peaks}) {
    if (!std::ranges::all_of(mri::float_samples(image), [](float value) { return std::isfinite(value); }))
      throw std::logic_error("a sample is not finite");
  }
}

std::vector<std::string> fib_seeds() { return {testing::small_fib()}; }

void fuzz_tt(std::string_view input, const testing::Scratch& folder) {
  const std::size_t end = input.find(kNextFile);
  if (end == std::string_view::npos) throw Error("not tried");
  const Path fibres = testing::write_gzipped(folder, "in.tt.gz", input.substr(end + kNextFile.size()));
  for (const auto& bundle : mri::read_tt_bundles(fibres, folder.write("in.txt", input.substr(0, end)), 2)) {
    if (bundle.name.empty() || bundle.name.find_first_of("/.") != std::string::npos)
      throw std::logic_error("a bundle's name could lead out of its folder");
    if (bundle.fibres.size() == 0 || !std::ranges::all_of(bundle.fibres.points, is_finite, to_vec3))
      throw std::logic_error("a bundle is empty, or has a point that is not finite");
  }
}

std::vector<std::string> tt_seeds() {
  return {"Class_One\r\nTwo\nClass_Three_L\n" + std::string(kNextFile) +
          testing::tt_file({{{32, 64, -96}, {{16, 0, 0}, {16, -1, 0}, {127, -128, 5}}}, {{1, 2, 3}, {}}},
                           {2, 0})};
}

}  // namespace tracta::fuzz
