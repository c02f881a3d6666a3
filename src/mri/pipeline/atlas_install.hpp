// The steps of `atlas install`: from the upstream files to an atlas folder.
#pragma once

#include <optional>
#include <string>

#include "mri/atlas_io/pinned_files.hpp"
#include "mri/pipeline/job.hpp"

namespace tracta::mri {

class AtlasInstall {
 public:
  /// Claims the folder, so that a refusal comes before the terms and the download. The defaults are the
  /// user's atlas folder and the pinned commit. `job` has outputs, and must outlive it.
  AtlasInstall(const std::optional<Path>& folder, const std::optional<std::string>& source, Job& job);

  /// The front end shows `upstream_terms` first.
  Summary run();

 private:
  FileSource source_;
  Path folder_;
  bool is_default_;
  Job& job_;
};

}  // namespace tracta::mri
