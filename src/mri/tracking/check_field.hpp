// The tensors in which the gradient check traces, and its seeds. Neither depends on how the table is turned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mri/tracking/fibre_survival.hpp"
#include "mri/tracking/field.hpp"

namespace tracta::mri {

struct CheckSeed {
  /// In the voxels of the field.
  Vec3 voxel;
  /// Of its fibre, in world axes.
  Vec3 direction;
  /// Which block of the field it lies in, of at most 216.
  std::uint8_t block;
};

/// What became of the fibres of some seeds.
struct CheckFibres {
  /// Two for each seed.
  std::vector<HalfFate> fates;
  /// The sum of the angles between successive steps, in radians, and how many there are.
  double turning = 0;
  std::size_t turns = 0;
};

/// The box round the tensors that are not zero, thinned where it is large so that the cost has a bound.
class CheckField {
 public:
  CheckField(const Image& tensor, const Execution& execution);

  /// Half a voxel, so that the check suits a mouse as well as a person.
  double step_mm() const;

  /// The next of the places where eight neighbours agree on an anisotropic tensor. Those so far are always
  /// spread evenly. No place comes twice, so a small scan gives few.
  std::optional<CheckSeed> next_seed();

  /// Adds the seeds' fibres, with every tensor turned by `world_change`.
  void trace(std::span<const CheckSeed> seeds, const Mat3& world_change, bool reference,
             CheckFibres& fibres) const;

 private:
  bool in_sight(const Vec3& voxel) const;

  Field field_;
  /// For each voxel, whether it and the seven beyond it all hold a tensor. Fibres are in sight in such cubes.
  std::vector<std::uint8_t> whole_cubes_;
  std::size_t leap_;
  std::size_t cubes_tried_ = 0;
  std::size_t whole_cubes_tried_ = 0;
  std::size_t seeds_found_ = 0;
};

}  // namespace tracta::mri
