// What `dwi fod` writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mri/pipeline/fod_step.hpp"
#include "mri/pipeline/model_files.hpp"

namespace tracta::mri {

inline constexpr std::string_view kFodMaps = "fod,peaks,gm,csf,mask,responses";

class FodFiles {
 public:
  /// Make it before the long work. `maps` lists some of `kFodMaps`; without it, all that the method gives are
  /// written.
  FodFiles(Outputs& outputs, const Path& folder, const std::optional<std::string>& maps, std::string suffix);

  /// False where the responses or the mask will do.
  bool need_fods() const;
  /// It does not read the scan's samples.
  Summary write(const FodStep& step, const Job& job);

 private:
  bool wants(std::string_view name) const;

  bool is_chosen_;
  std::vector<std::string> names_;
  ModelFiles files_;
};

}  // namespace tracta::mri
