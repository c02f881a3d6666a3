// What `dwi fod` gives, and its files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mri/pipeline/fod_step.hpp"
#include "mri/pipeline/model_files.hpp"

namespace tracta::mri {

inline constexpr std::string_view kFodMaps = "fod,peaks,gm,csf,mask,responses";

class FodChoice {
 public:
  /// `maps` lists some of `kFodMaps`, as `chosen_names` takes them. Without it, all that the method gives.
  FodChoice(const std::optional<std::string>& maps, std::string_view option);

  FodChoice without(std::string_view name) const;

  bool wants(std::string_view name) const;
  /// False where the responses or the mask will do.
  bool needs_fods() const;
  /// By name. It does not read the scan's samples.
  std::vector<std::pair<std::string, Image>> images(const FodStep& step, const Job& job) const;

 private:
  bool is_given_;
  std::vector<std::string> names_;
};

class FodFiles {
 public:
  /// Make it before the long work.
  FodFiles(Outputs& outputs, const Path& folder, FodChoice choice, std::string suffix,
           ResultKind kind = ResultKind::fods);

  Summary write(const FodStep& step, const Job& job);

 private:
  FodChoice choice_;
  ModelFiles files_;
};

}  // namespace tracta::mri
