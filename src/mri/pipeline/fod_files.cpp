#include "mri/pipeline/fod_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/fod/requirements.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/response_file.hpp"

namespace tracta::mri {

FodFiles::FodFiles(Outputs& outputs, const Path& folder, const std::optional<std::string>& maps,
                   std::string suffix)
    : is_chosen_(maps.has_value()),
      names_(chosen_names(maps.value_or(std::string(kFodMaps)), words(kFodMaps, ","), "--maps")),
      files_(outputs, folder, ResultKind::fods, std::move(suffix)) {
  for (const char* name : {"fod", "peaks", "mask"}) {
    if (wants(name)) files_.expect(name);
  }
}

bool FodFiles::wants(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

bool FodFiles::need_fods() const { return wants("fod") || wants("peaks") || wants("gm") || wants("csf"); }

Summary FodFiles::write(const FodStep& step, const Job& job) {
  const ImageHeader& scan = step.scan.header;
  const std::vector<std::string> tissues = tissue_names(step.options.responses);
  for (const char* name : {"gm", "csf"}) {
    if (!is_chosen_ || !wants(name) || std::ranges::count(tissues, name) > 0) continue;
    throw file_error(scan.path, fmt::format("its deconvolution gives no map of {}", name),
                     "That takes --method msmt, and for gm two shells beside b=0");
  }
  if (wants("fod")) files_.write("fod", step.fit.fod, scan, job);
  if (wants("peaks"))
    files_.write("peaks", job.timed("peaks", [&] { return fod_peaks(step.fit.fod, job.execution); }), scan,
                 job);
  for (std::size_t tissue = 1; tissue < tissues.size(); ++tissue) {
    if (wants(tissues[tissue])) files_.write(tissues[tissue], step.fit.tissues[tissue - 1], scan, job);
  }
  if (wants("mask"))
    files_.write("mask", to_image(mask_on_grid(step.options.mask, scan.image.grid)), scan, job);
  for (std::size_t tissue = 0; tissue < tissues.size() && wants("responses"); ++tissue)
    files_.write_text(fmt::format("response_{}.txt", tissues[tissue]),
                      format_response({step.options.responses[tissue], step.b_values}));
  Summary summary = files_.summary();
  if (step.is_mended) summary.add(files_.write_mended_table(step.scan));
  return summary;
}

}  // namespace tracta::mri
