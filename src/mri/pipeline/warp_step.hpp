// Carries a user's image or fibres through a transform.
#pragma once

#include <optional>
#include <string>

#include "mri/pipeline/image_contents.hpp"
#include "mri/pipeline/register_step.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/tensor_file.hpp"

namespace tracta::mri {

struct WarpSettings {
  bool has_labels = false;
  Contents contents = Contents::automatic;
  std::optional<TensorLayout> tensor_layout;
  /// What messages call the settings.
  std::string labels_option = "--labels";
  std::string contents_option = "--holds";
  std::string inverse_option = "--inverse";
};

struct WarpedImage {
  /// Tensors are xx yy zz xy xz yz in world axes. FSL's vectors stay FSL's.
  Image image;
  /// Never `automatic`.
  Contents contents = Contents::scalars;
  /// Of the tensors that came.
  TensorLayout layout = TensorLayout::mrtrix;
  ImageSpace space;
  /// The names of a Slicer segmentation's segments.
  HeaderKeys keys;
  Summary summary;
};

/// Refuses an image that plainly lies in another space than the moving one.
WarpedImage warp_image(const ImageHeader& header, const PlacedTransform& placed, const WarpSettings& settings,
                       const Job& job);

void write_warped(OutputFile& file, const WarpedImage& warped, const Job& job);

/// As `carry_points`, on the host's threads. Returns how many lay in the moving grid.
std::size_t warp_points(const Transform& transform, std::span<Point> points, const Host& host);

/// Refuses fibres of which nearly none lay in the moving grid. `name` is theirs.
void check_fibres_were_inside(const Path& name, std::uint64_t inside, std::uint64_t points,
                              std::string_view inverse_option);

/// With their data, but for tensors, which would need turning. The file takes its grid and its version of VTK
/// from `wanted`.
Summary warp_fibres(const Path& name, FibreReader& reader, const Transform& transform, OutputFile& file,
                    const FibreHeader& wanted, const Job& job);

}  // namespace tracta::mri
