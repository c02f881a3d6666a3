#include "mri/pipeline/model_files.hpp"

#include <fmt/format.h>

#include "mri/pipeline/map_files.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {

ModelFiles::ModelFiles(Outputs& outputs, Path folder, ResultKind kind, std::string suffix)
    : outputs_(outputs), folder_(std::move(folder)), suffix_(std::move(suffix)) {
  outputs.hold_folder(folder_);
  refuse_other_kind(folder_, kind);
  outputs.claim_folder(folder_);
}

OutputFile& ModelFiles::expect(const std::string& name) {
  OutputFile*& file = images_[name];
  if (file == nullptr) file = &outputs_.create(folder_ / (name + "." + suffix_));
  return *file;
}

void ModelFiles::write(const std::string& name, const Image& image, const ImageHeader& scan, const Job& job) {
  OutputFile& file = expect(name);
  job.timed("write", [&] { write_image(file, image, job.execution, VolumeKind::unspecified, scan.space); });
  written_.push_back(name);
}

void ModelFiles::write_text(const std::string& file_name, std::string_view text) {
  outputs_.create(folder_ / file_name).write(text);
  written_.push_back(file_name);
}

Summary ModelFiles::write_mended_table(const Scan& scan) {
  return write_fixed_table(outputs_, folder_, scan);
}

Summary ModelFiles::summary() const {
  return {.lines = {fmt::format("Wrote {} to {}.", fmt::join(written_, ", "), folder_.string())}};
}

}  // namespace tracta::mri
