// A folder of one scan's results, as `run`, `dti run`, `dti fit`, `dwi fod` and `dwi bundles` leave it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "viewer/dti/scene.hpp"
#include "viewer/dti/source.hpp"

namespace tracta::viewer {

/// False for a file, and for a folder that is to be taken as DICOM. Throws, and says what to open instead,
/// for the folder of a cohort or of a cleaned scan.
bool is_result_folder(const Path& path, bool prefers_dicom);

/// It leaves out, with a warning, the files that the folder's record calls older than its run.
class Results {
 public:
  /// Refuses the folder of a scan that failed.
  Results(Path folder, mri::Job& job);

  /// The image of this name, in any format.
  std::optional<Path> image(std::string_view name) const;
  /// FA and MD, or else the first map of one number a voxel. It is empty where there is none.
  std::vector<Path> scalar_maps() const;
  /// Of those maps and of V1, for a folder that has nothing to track on.
  Scene scene_of_maps(mri::Job& job) const;

  /// The named bundles in the order of bundles.csv, after the folder's other fibre files.
  std::vector<OfferedFibres> fibres(const Execution& execution) const;
  /// Its images of one volume and its scans, with those of clean/, but for `shown`.
  std::vector<OfferedImage> images(const std::vector<Path>& shown, const mri::Job& job) const;

 private:
  /// In natural order, and none that is hidden.
  std::vector<Path> files_in(std::string_view subfolder, bool (*is_wanted)(const Path&)) const;
  bool is_older(const Path& file) const;

  Path folder_;
  std::vector<std::string> older_;
};

}  // namespace tracta::viewer
