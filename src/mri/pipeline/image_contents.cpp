#include "mri/pipeline/image_contents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "mri/fod/harmonics.hpp"
#include "mri/pipeline/fod_input.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// A voxel's value in each volume.
using VoxelValues = std::vector<double>;

/// Of some of the voxels that hold anything. What is not finite, such as a peak that is missing, is 0.
std::vector<VoxelValues> some_filled_voxels(const Image& image) {
  constexpr std::size_t kSampledVoxels = 1000;
  const Mask filled = nonzero_mask(image);
  const std::size_t voxels = filled.inside.size(), spacing = count_inside(filled) / kSampledVoxels + 1;
  std::vector<VoxelValues> some;
  for (std::size_t voxel = 0, seen = 0; voxel < voxels; ++voxel) {
    if (filled.inside[voxel] == 0 || seen++ % spacing != 0) continue;
    VoxelValues& values = some.emplace_back(image.volumes);
    for (std::size_t volume = 0; volume < image.volumes; ++volume) {
      read_samples(image, volume * voxels + voxel, std::span(&values[volume], 1));
      if (!std::isfinite(values[volume])) values[volume] = 0;
    }
  }
  return some;
}

double vector_length(const VoxelValues& values, std::size_t vector) {
  return std::hypot(values[3 * vector], values[3 * vector + 1], values[3 * vector + 2]);
}

bool has_negative_value(const VoxelValues& values) { return std::ranges::min(values) < 0; }

/// In one of the orders of TensorLayout, the diagonal is positive and is most of the whole.
bool is_like_a_tensor(const VoxelValues& values) {
  constexpr std::array<std::array<std::size_t, 3>, 3> kDiagonals{{{0, 1, 2}, {0, 3, 5}, {0, 2, 5}}};
  double whole = 0;
  for (const double value : values) whole += std::abs(value);
  return std::ranges::any_of(kDiagonals, [&](const auto& diagonal) {
    const Vec3 own{values[diagonal[0]], values[diagonal[1]], values[diagonal[2]]};
    return std::ranges::min(own) > 0 && own[0] + own[1] + own[2] > 0.52 * whole;
  });
}

bool is_longest_first(const VoxelValues& values) {
  for (std::size_t vector = 1; vector < values.size() / 3; ++vector) {
    if (vector_length(values, vector) > 1.001 * vector_length(values, vector - 1)) return false;
  }
  return true;
}

/// As FSL's dtifit and bedpostx name their vectors, which nothing in the files tells from ours.
bool has_name_of_fsl_vectors(const Path& path) {
  const std::string name = path.filename().string();
  return name.starts_with("dyads") ||
         std::ranges::any_of(std::array{"_V1.", "_V2.", "_V3."},
                             [&](const char* end) { return name.find(end) != std::string::npos; });
}

}  // namespace

Contents recognise_contents(const ImageHeader& header, const Image& image, std::string_view option) {
  const std::size_t volumes = image.volumes;
  if (header.kind != VolumeKind::unspecified) return Contents::tensors;
  if (volumes == 1) return Contents::scalars;
  const std::string unturned = fmt::format("or carry its volumes as they are with {} scalars", option);
  if (header.gradients || (volumes > 6 && is_scan_rather_than_fods(header, {}))) {
    throw file_error(header.path, "it is a diffusion scan, whose gradients would no longer fit it",
                     "Carry its maps, tensors or fibres instead, " + unturned);
  }
  const std::vector<VoxelValues> some = some_filled_voxels(image);
  if (some.empty()) return Contents::scalars;
  const auto share = [&](const auto& test) {
    return static_cast<double>(std::ranges::count_if(some, test)) / static_cast<double>(some.size());
  };
  const bool is_signed = share(has_negative_value) > 0.4,
             starts_positive = share([](const VoxelValues& values) { return values[0] > 0; }) > 0.9;
  const auto doubt = [&](std::string_view cause) {
    return file_error(header.path, cause,
                      fmt::format("Say what it holds with {}: vectors (in world axes), fsl-vectors, tensors, "
                                  "or scalars, which are not turned",
                                  option));
  };
  if (volumes == 3) {
    if (has_name_of_fsl_vectors(header.path))
      throw doubt("it is named as FSL's vectors are, which are not in world axes");
    const auto is_unit = [](const VoxelValues& values) {
      return std::abs(vector_length(values, 0) - 1) < 1e-3;
    };
    if (is_signed || share(is_unit) > 0.9) return Contents::vectors;
    throw doubt("its three volumes may be vectors, colours that stand for directions, or plain maps");
  }
  if (volumes == 6 && share(is_like_a_tensor) > 0.8) {
    // A series of six positive maps can pass for tensors, but these have negative parts or zeros.
    if (share([](const VoxelValues& values) { return std::ranges::min(values) <= 0; }) > 0.4)
      return Contents::tensors;
    throw doubt("its six volumes may be tensors or plain maps");
  }
  if (!is_signed) return Contents::scalars;
  const bool could_be_harmonics = degree_with(volumes) && starts_positive;
  if (volumes % 3 == 0 && !could_be_harmonics && share(is_longest_first) > 0.95) return Contents::vectors;
  if (could_be_harmonics) {
    throw file_error(header.path, "its values are those of FODs or kurtosis tensors, which cannot be turned",
                     "Carry the peaks, the maps or the fibres instead, " + unturned);
  }
  if (volumes % 3 == 0 && volumes <= 30) throw doubt("its volumes may be vectors or plain maps");
  return Contents::scalars;
}

bool looks_like_labels(const Image& image) {
  std::vector<float> row(image.grid.size[0]);
  std::size_t filled = 0, repeated = 0;
  for (std::size_t index = 0; index < image.grid.size[1] * image.grid.size[2]; index += 7) {
    read_samples(image, index * row.size(), std::span(row));
    for (std::size_t x = 1; x < row.size(); ++x) {
      if (row[x] != std::floor(row[x])) return false;
      filled += row[x] != 0 ? 1 : 0;
      repeated += row[x] != 0 && row[x] == row[x - 1] ? 1 : 0;
    }
  }
  return 5 * repeated > 3 * filled;
}

}  // namespace tracta::mri
