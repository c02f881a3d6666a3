#include "mri/pipeline/atlas_install.hpp"

#include <fmt/core.h>

#include "base/core/result_folder.hpp"
#include "base/core/scratch_folder.hpp"
#include "base/core/text.hpp"
#include "mri/atlas_io/atlas_folder.hpp"
#include "mri/atlas_io/upstream_atlas.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kAtlasTermsFile = "terms.txt";

/// Even with --force, since its bundles would be lost or mixed with these.
void refuse_atlas_of_a_lab(const Path& folder) {
  if (!holds_atlas(folder) || read_record(folder / kRecordFile)) return;
  throw file_error(folder, "it holds an atlas or bundles that Tracta did not install",
                   "Move that folder away, or choose another with -o");
}

Summary installed_summary(const Atlas& atlas, const Path& folder, bool is_default) {
  std::size_t fibres = 0;
  for (const AtlasBundle& bundle : atlas.bundles) fibres += bundle.fibres.size();
  Summary summary;
  summary.figures = {{"folder", folder.string()},
                     {"bundles", atlas.bundles.size()},
                     {"fibres", fibres},
                     {"labels", atlas.label_names.size()},
                     {"terms", upstream_terms()}};
  summary.lines = {fmt::format("Installed a template, {} of {} and {} in {}.",
                               count_of(atlas.bundles.size(), "bundle"), count_of(fibres, "streamline"),
                               count_of(atlas.label_names.size(), "label"), folder.string()),
                   fmt::format("{} Its terms are kept in {}.",
                               is_default ? "`tracta run` finds it there."
                                          : "Give that folder to `tracta run` as --atlas.",
                               kAtlasTermsFile)};
  return summary;
}

}  // namespace

AtlasInstall::AtlasInstall(const std::optional<Path>& folder, const std::optional<std::string>& source,
                           Job& job)
    : source_(source ? *source : kUpstreamAddress),
      folder_(folder ? *folder : default_atlas_folder()),
      is_default_(!folder),
      job_(job) {
  job.outputs->claim_folder(folder_);
  refuse_other_kind(folder_, ResultKind::atlas);
  refuse_atlas_of_a_lab(folder_);
  job.outputs->create(folder_ / kAtlasTermsFile)
      .write(fmt::format("{}\nThe files came from {}\n", upstream_terms(), kUpstreamAddress));
}

Summary AtlasInstall::run() {
  const Execution& execution = job_.execution;
  if (!source_.is_address()) {
    for (const PinnedFile& file : upstream_files()) job_.protect(source_.place_of(file));
  }
  const ScratchFolder checked;
  job_.timed("fetch", [&] { source_.fetch(upstream_files(), checked.path(), execution); });
  const UpstreamAtlas upstream =
      job_.timed("read", [&] { return read_upstream_atlas(checked.path(), execution); });
  job_.timed("write", [&] {
    Outputs& outputs = *job_.outputs;
    write_atlas(upstream.atlas, folder_, outputs, execution);
    write_image(outputs.create(folder_ / "template-isotropic.nii.gz"), upstream.isotropic, execution);
    write_image(outputs.create(folder_ / "template-peaks.nii.gz"), upstream.peaks, execution);
    outputs.create(folder_ / "labels-licence.txt").write(upstream.labels_licence);
  });
  return installed_summary(upstream.atlas, folder_, is_default_);
}

}  // namespace tracta::mri
