#include "mri/pipeline/fod_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "mri/fod/requirements.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/response_file.hpp"

namespace tracta::mri {

FodChoice::FodChoice(const std::optional<std::string>& maps, std::string_view option)
    : is_given_(maps.has_value()),
      names_(chosen_names(maps.value_or(std::string(kFodMaps)), words(kFodMaps, ","), option)) {}

FodChoice FodChoice::without(std::string_view name) const {
  FodChoice rest = *this;
  std::erase(rest.names_, name);
  return rest;
}

bool FodChoice::wants(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

bool FodChoice::needs_fods() const { return wants("fod") || wants("peaks") || wants("gm") || wants("csf"); }

std::vector<std::pair<std::string, Image>> FodChoice::images(const FodStep& step, const Job& job) const {
  const ImageHeader& scan = step.scan.header;
  const std::vector<std::string> tissues = tissue_names(step.options.responses);
  for (const char* name : {"gm", "csf"}) {
    if (!is_given_ || !wants(name) || std::ranges::count(tissues, name) > 0) continue;
    throw file_error(scan.path, fmt::format("its deconvolution gives no map of {}", name),
                     "That takes --method msmt, and for gm two shells beside b=0");
  }
  std::vector<std::pair<std::string, Image>> images;
  if (wants("fod")) images.emplace_back("fod", step.fit.fod);
  if (wants("peaks"))
    images.emplace_back("peaks", job.timed("peaks", [&] { return fod_peaks(step.fit.fod, job.execution); }));
  for (std::size_t tissue = 1; tissue < tissues.size(); ++tissue) {
    if (wants(tissues[tissue])) images.emplace_back(tissues[tissue], step.fit.tissues[tissue - 1]);
  }
  if (wants("mask")) images.emplace_back("mask", to_image(mask_on_grid(step.options.mask, scan.image.grid)));
  return images;
}

FodFiles::FodFiles(Outputs& outputs, const Path& folder, FodChoice choice, std::string suffix,
                   ResultKind kind)
    : choice_(std::move(choice)), files_(outputs, folder, kind, std::move(suffix)) {
  for (const char* name : {"fod", "peaks", "mask"}) {
    if (choice_.wants(name)) files_.expect(name);
  }
}

Summary FodFiles::write(const FodStep& step, const Job& job) {
  for (const auto& [name, image] : choice_.images(step, job))
    files_.write(name, image, step.scan.header, job);
  const std::vector<std::string> tissues = tissue_names(step.options.responses);
  for (std::size_t tissue = 0; tissue < tissues.size() && choice_.wants("responses"); ++tissue) {
    files_.write_text(fmt::format("response_{}.txt", tissues[tissue]),
                      format_response({step.options.responses[tissue], step.b_values}));
  }
  Summary summary = files_.summary();
  if (step.is_mended) summary.add(files_.write_mended_table(step.scan));
  return summary;
}

}  // namespace tracta::mri
