// The images that the page may put behind the fibres or use as regions. It asks for them by number, and each
// is read when it is first asked for.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mri/pipeline/scan_input.hpp"
#include "tracta/region.hpp"
#include "viewer/dti/file_marks.hpp"
#include "viewer/dti/recent.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

struct OfferedImage {
  /// In the page's menus.
  std::string name;
  mri::ImageHeader header;
  /// Whether it is a mask or holds labels. Any image may be a background.
  bool is_region = false;
  /// The one with which a new region starts.
  std::optional<double> label;
  std::map<std::int64_t, std::string> label_names;
  /// Of each volume, if it is a scan.
  std::vector<double> b_values;
};

/// Empty unless it is a scan with a table that fits.
std::vector<double> b_values_of(const mri::ImageHeader& header, const mri::GradientSource& gradients);

/// The voxels of an image that hold a label, or that are not zero.
struct ImageMask {
  std::size_t bytes() const { return mask->inside.size() + cropped.inside.size(); }

  /// As the commands take it, from any folder. It is not quoted.
  std::string text;
  std::shared_ptr<const Mask> mask;
  /// The block that holds them all, with an empty voxel on every side.
  Mask cropped;
  /// Of the voxel that is nearest to their centroid, if there is any.
  std::optional<Vec3> centre;
};

/// Any thread may call it. A number that is no such image's throws UsageError.
class SceneImages {
 public:
  explicit SceneImages(std::vector<OfferedImage> images);

  nlohmann::json describe() const;
  /// A head with the image's place and the ends of its scale, and then one volume as float32, all finite.
  Reply volume(std::size_t number, std::size_t volume, const Execution& execution) const;
  /// Pairs of a label and its name, which may be empty. An image whose numbers are not whole has none.
  nlohmann::json labels(std::size_t number, const Execution& execution) const;
  /// Of a region that has the members `image` and perhaps `label`.
  std::shared_ptr<const ImageMask> mask(const nlohmann::json& region, const Execution& execution) const;

 private:
  struct HeldImage {
    std::size_t bytes() const;

    Image image;
  };

  const OfferedImage& unchanged(std::size_t number, bool as_region) const;

  std::vector<OfferedImage> images_;
  std::vector<FileMarks> marks_;
  mutable Recent<std::size_t, HeldImage> samples_;
  mutable Recent<std::pair<std::size_t, std::optional<double>>, ImageMask> masks_;
};

/// A head with the cropped mask's place and centre, and then a byte a voxel.
Reply mask_reply(const ImageMask& mask);

}  // namespace tracta::viewer
