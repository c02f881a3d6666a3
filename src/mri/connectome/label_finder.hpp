// The label nearest to a point, as the radial search of MRtrix3's tck2connectome finds it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/device/placement.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// Millimetres. A voxel's centre must lie nearer than this.
inline constexpr double kLabelReach = 4;

class LabelFinder {
 public:
  /// Refuses an image that holds no labels, or other numbers too. `name` is what the message calls it.
  LabelFinder(const Image& labels, std::string_view name);

  /// Rising, without 0.
  const std::vector<std::uint32_t>& labels() const { return present_; }
  bool is_in_grid(const Point& point) const;
  /// Asks for the memory that `label_near` reads first.
  void prefetch(const Point& point) const;
  /// 0 where there is none within reach.
  std::uint32_t label_near(const Point& point, CpuBackend backend) const;

 private:
  using Voxel = std::array<std::int64_t, 3>;
  class Search;

  /// That of the point's own voxel, where no other voxel's centre can be as near. Else 0.
  std::uint32_t label_at(const Point& point) const;
  void read_labels(const Image& image, std::string_view name);
  std::size_t index_of(const Voxel& voxel) const {
    return static_cast<std::size_t>(voxel[0] + size_[0] * (voxel[1] + size_[1] * voxel[2]));
  }

  Grid grid_;
  Voxel size_{};
  Affine world_to_voxel_;
  /// The upper triangular factor of the grid's metric: a step of v voxels is |factor · v| millimetres long.
  Mat3 factor_{};
  /// Whether the axes are at right angles, and a voxel lies wholly within the reach of its centre.
  bool has_plain_voxels_ = false;
  /// The reach along each axis, in voxels.
  Vec3 reach_{};
  /// The voxel axis that runs most nearly along each world axis, and whether it runs against it.
  std::array<std::size_t, 3> upright_axes_{};
  std::array<bool, 3> is_reversed_{};
  std::shared_ptr<std::uint16_t[]> labels_;
  /// A bit for each voxel, and a spare word.
  std::vector<std::uint64_t> is_labelled_;
  std::vector<std::uint32_t> present_;
};

}  // namespace tracta::mri
