#include "mri/pipeline/demo_phantom.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/memory.hpp"
#include "base/core/threads.hpp"
#include "mri/dwi/phantom_head.hpp"
#include "mri/registration/pose.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {
namespace {

/// Between the atlas and the head.
class PhantomAtlasSpace {
 public:
  Vec3 to_head(const Vec3& point) const { return affine_ * (point + bend_at(point)); }

  Vec3 from_head(const Vec3& head) const {
    // The bend changes by under 0.2 mm a millimetre, so each round leaves a fifth of the error at most.
    const Vec3 bent = inverse(affine_) * head;
    Vec3 point = bent;
    for (int round = 0; round < 6; ++round) point = bent - bend_at(point);
    return point;
  }

 private:
  static Vec3 bend_at(const Vec3& point) {
    return {3 * std::sin(point[1] / 24), 3 * std::sin(point[2] / 20), 3 * std::cos(point[0] / 22)};
  }

  static Affine make_affine() {
    const Mat3 linear = rotation_matrix({-8 * kPhantomDegree, 0, 4 * kPhantomDegree}) *
                        Mat3{{{0.94, 0, 0}, {0, 0.91, 0}, {0, 0, 0.88}}};
    return {linear, linear * Vec3{0, 18, -16}};
  }

  Affine affine_ = make_affine();
};

/// The two ends of each bundle's middle fibre.
std::vector<Vec3> head_bundle_ends() {
  std::vector<Vec3> ends;
  for (const HeadBundle& bundle : head_bundles()) {
    FibreBatch middle;
    bundle.arc.add_fibre(0, 0, middle);
    ends.insert(ends.end(), {to_vec3(middle.points.front()), to_vec3(middle.points.back())});
  }
  return ends;
}

std::uint8_t phantom_label_at(const Vec3& head, std::span<const Vec3> ends) {
  const auto is_there = [&](const HeadBundle& bundle) { return bundle.arc.holds(head); };
  if (std::ranges::any_of(head_bundles(), is_there)) return 0;
  const auto nearest = std::ranges::min_element(ends, {}, [&](const Vec3& end) { return norm(end - head); });
  return static_cast<std::uint8_t>(nearest - ends.begin() + 1);
}

}  // namespace

Atlas make_phantom_atlas(const Execution& execution) {
  constexpr double kSide = kPhantomHeadVoxelMm;
  const Grid grid{{54, 68, 48}, {{{{kSide, 0, 0}, {0, kSide, 0}, {0, 0, kSide}}}, {-79.5, -118.5, -54.5}}};
  const PhantomAtlasSpace space;
  const std::vector<Vec3> ends = head_bundle_ends();
  const FloatImage anisotropy(grid, 1);
  const auto labels = allocate_zeroed<std::uint8_t>(grid.voxel_count());
  const std::size_t slice_voxels = grid.size[0] * grid.size[1];
  parallel_for(thread_count(execution), grid.size[2], [&](std::size_t slice, unsigned) {
    for (std::size_t voxel = slice * slice_voxels; voxel < (slice + 1) * slice_voxels; ++voxel) {
      const Vec3 head = space.to_head(grid.voxel_to_world * voxel_coordinates(grid, voxel));
      if (!is_in_head_brain(head)) continue;
      anisotropy.values[voxel] = static_cast<float>(head_fa_at(head));
      labels.get()[voxel] = phantom_label_at(head, ends);
    }
  });

  Atlas atlas{.anisotropy = anisotropy.image, .labels = Image{grid, 1, SampleType::uint8, labels}};
  for (const HeadBundle& bundle : head_bundles()) {
    FibreBatch fibres = bundle.fibres();
    for (Point& point : fibres.points) point = to_point(space.from_head(to_vec3(point)));
    atlas.bundles.push_back({std::string(bundle.name), std::move(fibres)});
    for (const std::string_view end : {"start", "end"})
      atlas.label_names.emplace(std::ssize(atlas.label_names) + 1, fmt::format("{}_{}", bundle.name, end));
  }
  return atlas;
}

Scan write_phantom(const Dwi& phantom, const FibreBatch& truth, const Path& folder, const Job& job) {
  Outputs& outputs = *job.outputs;
  const Path scan = folder / "dwi.nii.gz", directions = folder / "dwi.bvec";
  write_image(outputs.create(scan), phantom.image, job.execution);
  outputs.create(folder / "dwi.bval").write(format_fsl_bval(phantom.gradients));
  outputs.create(directions).write(format_fsl_bvec({phantom.gradients}, phantom.image.grid));
  const auto fibres = make_fibre_writer(outputs.create(folder / "truth.tck"));
  fibres->write(truth);
  fibres->finish();
  return {{.path = scan, .image = phantom.image},
          phantom.image,
          {phantom.gradients, directions, fsl_frame(phantom.image.grid)}};
}

FibreBatch true_head_fibres() {
  FibreBatch all;
  for (const HeadBundle& bundle : head_bundles()) {
    const FibreBatch own = bundle.fibres();
    for (std::size_t i = 0; i < own.size(); ++i) {
      all.points.insert(all.points.end(), own.fibre(i).begin(), own.fibre(i).end());
      all.end_fibre();
    }
  }
  return all;
}

}  // namespace tracta::mri
