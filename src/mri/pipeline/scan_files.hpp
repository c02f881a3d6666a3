// A diffusion scan as files: its image, with its gradients and acquisition in it or beside it.
#pragma once

#include <cstdint>

#include "mri/pipeline/scan_input.hpp"

namespace tracta::mri {

/// When .bval, .bvec and .json are written beside the image.
enum class SideFiles : std::uint8_t { for_nifti, always };

class ScanFiles {
 public:
  /// Make it before the long work, so that a refusal comes at once. The image's name gives the format, and
  /// the side files have its stem. For a folder of results, claim that first.
  ScanFiles(Outputs& outputs, const Path& image, SideFiles side_files);

  /// Writes `image`, `table.gradients`, `acquisition` and all of `sidecar`, whose keys for the acquisition
  /// are brought up to date. Every value stays exactly as it is. Warns of whatever the format cannot hold.
  Summary write(const Scan& scan, const Job& job);

 private:
  OutputFile* image_ = nullptr;
  /// All or none of these.
  OutputFile* bval_ = nullptr;
  OutputFile* bvec_ = nullptr;
  OutputFile* json_ = nullptr;
};

}  // namespace tracta::mri
