// From two images to the transform between them, and its folder.
#pragma once

#include <string>

#include "mri/pipeline/model_files.hpp"
#include "mri/registration/registration.hpp"

namespace tracta::mri {

struct RegisterSettings {
  RegistrationOptions options;
  /// Warns of a registration that has plainly failed, which is otherwise an Error.
  bool keeps_failed = false;
  /// What messages call that setting.
  std::string keep_option = "--keep-failed";
};

/// A transform, with what the images' files say of the spaces at its ends.
struct PlacedTransform {
  Transform transform;
  ImageSpace moving_space;
  ImageSpace fixed_space;
};

inline PlacedTransform inverted(const PlacedTransform& placed) {
  return {inverted(placed.transform), placed.fixed_space, placed.moving_space};
}

struct RegisterStep {
  PlacedTransform placed;
  /// The moving image on the fixed grid.
  Image moved;
  Summary summary;
};

/// Each image has one volume, or is a diffusion scan, for which the mean of its b=0 volumes stands.
RegisterStep register_headers(const ImageHeader& moving, const ImageHeader& fixed,
                              const RegisterSettings& settings, Job& job);

class TransformFiles {
 public:
  /// Make it before the long work, so that a refusal comes at once. `suffix` is one of `image_suffixes`. ITK
  /// cannot read a .mif, so the fields are then NIfTI.
  TransformFiles(Outputs& outputs, const Path& folder, const std::string& suffix);

  Summary write(const RegisterStep& step, const Job& job);

 private:
  ModelFiles files_;
  Path folder_;
  OutputFile& moved_;
  OutputFile& warp_;
  OutputFile& inverse_warp_;
};

/// What a transform is to carry. Each needs only one of the two fields.
enum class Cargo { images, fibres };

/// From a folder that TransformFiles wrote, and `inverted` if asked. Only the mapping for `cargo` is set.
PlacedTransform load_transform(const Path& folder, bool is_inverse, Cargo cargo, Job& job);

}  // namespace tracta::mri
