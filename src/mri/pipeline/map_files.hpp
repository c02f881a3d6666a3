// The maps of a fit as files in a folder.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result_folder.hpp"
#include "mri/pipeline/fit_step.hpp"
#include "mri/volume_io/tensor_file.hpp"

namespace tracta::mri {

inline constexpr std::string_view kDefaultMaps = "fa,md,ad,rd,ra,vr,v1,rgb,s0,tensor,mask";

/// Each once, as they were given. Takes names in any letter case, between commas or blanks. `option` names
/// the list in errors.
std::vector<std::string> chosen_names(std::string_view list, std::span<const std::string_view> known,
                                      std::string_view option);

/// Those of kMapNames, and "mask".
struct MapChoice {
  /// As `chosen_names` takes them.
  MapChoice(std::string_view list, std::string_view option);

  /// Each once, as they were given.
  std::vector<std::string> names;
  /// Without the mask.
  std::vector<Map> maps;
};

struct MapFormat {
  /// One of `image_suffixes`.
  std::string suffix;
  std::optional<TensorLayout> tensor_layout;
};

class MapFiles {
 public:
  /// Make it before the long work, so that a refusal comes at once.
  MapFiles(Outputs& outputs, const Path& folder, MapChoice choice, MapFormat format,
           const Execution& execution, ResultKind kind = ResultKind::maps);

  /// With the gradient table too, where that was mended. It does not read the scan's samples.
  Summary write(const FitStep& step, const Job& job);

 private:
  Outputs& outputs_;
  Path folder_;
  MapChoice choice_;
  MapFormat format_;
  std::map<Map, OutputFile*> files_;
  OutputFile* mask_file_ = nullptr;
};

/// As fixed.bvec and fixed.bval.
Summary write_fixed_table(Outputs& outputs, const Path& folder, const Scan& scan);

/// The map of this name in a folder that MapFiles wrote. Refuses one that is there in two formats.
std::optional<Path> find_map_file(const Path& folder, std::string_view name);

}  // namespace tracta::mri
