// The mask, the fit and its maps, for every command that fits a scan.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "app/cli/session.hpp"
#include "mri/volume_io/tensor_file.hpp"
#include "tracta/dti.hpp"

namespace tracta::app {

Parameter mask_parameter();
/// Null for `--mask none`, and nothing for `auto`. A mask from a file stays on its own grid.
/// Refuses one that has no voxel in `grid`.
std::optional<std::shared_ptr<const Mask>> load_given_mask(Session& session, const Grid& grid);
/// The same, with the brain for `auto`. `scan` names the scan in errors.
std::shared_ptr<const Mask> mask_for_scan(Session& session, const Dwi& dwi, const Path& scan);

/// --method and --bmax.
Parameters method_parameters();
/// The defaults, for a command that lacks those.
FitOptions fit_options(const Session& session);
FitResult fit_scan(Session& session, const Dwi& dwi, const FitOptions& options);
void summarise_fit(Session& session, const FitOptions& options, const FitResult& fit);

Parameter tensor_layout_parameter(std::string help);
std::optional<mri::TensorLayout> given_tensor_layout(const Session& session);

/// --maps, --format and --tensor-layout.
Parameters map_parameters();

/// The files of the maps that the user asked for.
class MapFiles {
 public:
  MapFiles(Session& session, const Path& folder);

  std::vector<Map> maps() const;
  /// `mask` is the fit's, on any grid or null.
  void write(const FitResult& fit, const std::shared_ptr<const Mask>& mask, const Grid& grid);

 private:
  Session& session_;
  Path folder_;
  std::vector<std::string> names_;
  std::map<Map, OutputFile*> files_;
  OutputFile* mask_file_ = nullptr;
};

}  // namespace tracta::app
