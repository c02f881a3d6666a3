// Tensors made ready for tracking one bundle.
//
// Where two bundles cross or touch in a voxel, its tensor is flat, and a fibre follows whichever is the
// stronger. Steering lets the atlas choose within that flat tensor's plane, as the incoming direction does in
// tensor deflection (Lazar and others, Hum Brain Mapp 18:306, 2003). It cannot make a fibre where the scan
// has none: a tensor keeps its FA, and one with a single long axis keeps that too.
#pragma once

#include <memory>

#include "mri/bundles/course.hpp"

namespace tracta::mri {

/// `guide` is a mean of the dyads of unit vectors.
Tensor steered(const Tensor& tensor, const Tensor& guide);

/// On a course's grid.
struct SteeredField {
  Image tensor;
  /// The brain.
  std::shared_ptr<const Mask> mask;
};

/// `tensor` is float32. It and `brain` lie on the grid of the course's scan.
SteeredField steer_tensors(const Image& tensor, const Mask& brain, const Course& course);

}  // namespace tracta::mri
