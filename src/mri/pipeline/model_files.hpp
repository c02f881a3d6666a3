// The images of a model other than the tensor, as files in a folder.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/core/result_folder.hpp"
#include "mri/pipeline/job.hpp"
#include "mri/pipeline/scan_input.hpp"

namespace tracta::mri {

class ModelFiles {
 public:
  /// Make it, and `expect` what is known, before the long work, so that a refusal comes at once. `suffix` is
  /// one of `image_suffixes`.
  ModelFiles(Outputs& outputs, Path folder, ResultKind kind, std::string suffix);

  /// The file of the image of this name, which must then be written.
  OutputFile& expect(const std::string& name);
  /// On the grid and in the space of `scan`.
  void write(const std::string& name, const Image& image, const ImageHeader& scan, const Job& job);
  void write_text(const std::string& file_name, std::string_view text);
  /// Adds the table to the folder, for a scan whose own was flipped or swapped.
  Summary write_mended_table(const Scan& scan);
  /// Names all that was written.
  Summary summary() const;

 private:
  Outputs& outputs_;
  Path folder_;
  std::string suffix_;
  std::map<std::string, OutputFile*> images_;
  std::vector<std::string> written_;
};

}  // namespace tracta::mri
