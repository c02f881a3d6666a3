#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/core/text.hpp"
#include "base/io/csv.hpp"
#include "mri/atlas_io/atlas_folder.hpp"
#include "mri/pipeline/bundle_step.hpp"
#include "mri/tract_io/fibre_file.hpp"

namespace tracta::mri {
namespace {

/// The maps of the tensor, whose columns come before atlas_fa.
constexpr std::size_t kTensorMapColumns = 4;

}  // namespace

std::string bundles_csv(const BundleStep& step) {
  std::string text;
  const auto add_row = [&](std::string_view start, std::vector<std::string> maps, std::string atlas_fa) {
    maps.insert(maps.begin() + kTensorMapColumns, std::move(atlas_fa));
    text += fmt::format("{},{}\n", start, fmt::join(maps, ","));
  };
  add_row("bundle,status,fibres,mean_length_mm,volume_ml", step.maps, "atlas_fa");
  for (const Bundle& bundle : *step.bundles) {
    std::vector<std::string> means(step.maps.size());
    std::ranges::transform(bundle.means, means.begin(), csv_number);
    add_row(
        fmt::format("{},{},{},{},{}", csv_text(bundle.name), status_name(bundle.status), bundle.fibres.size(),
                    csv_number(bundle.mean_length_mm), csv_number(bundle.volume_ml)),
        std::move(means), csv_number(bundle.atlas_fa));
  }
  return text;
}

std::string profiles_csv(const BundleStep& step) {
  std::string text = "bundle,node,map,mean,sd\n";
  for (const Bundle& bundle : *step.bundles) {
    const std::string name = csv_text(bundle.name);
    for (std::size_t node = 0; node < kBundleProfileNodes; ++node) {
      for (std::size_t map = 0; map < bundle.profiles.size(); ++map) {
        const Moments& values = bundle.profiles[map][node];
        fmt::format_to(std::back_inserter(text), "{},{},{},{},{}\n", name, node, step.maps[map],
                       csv_number(values.mean()), csv_number(values.sd()));
      }
    }
  }
  return text;
}

bool is_bundle_file(std::string_view name) {
  return name == "bundles.csv" || name == "profiles.csv" ||
         (name.starts_with("bundles/") && name.ends_with(".tck") && !is_kept_copy(name));
}

BundleFiles::BundleFiles(Outputs& outputs, Path folder)
    : outputs_(outputs),
      folder_(std::move(folder)),
      table_(outputs.create(folder_ / "bundles.csv")),
      profiles_(outputs.create(folder_ / "profiles.csv")) {
  if (holds_atlas(folder_) && is_taken(folder_ / "bundles") && !is_taken(folder_ / "bundles.csv"))
    throw file_error(folder_, "it holds an atlas, whose bundles the scan's would replace",
                     "Keep the results in another folder");
}

Summary BundleFiles::write(const BundleStep& step, const Job& job) const {
  std::size_t files = 0;
  job.timed("write", [&] {
    table_.write(bundles_csv(step));
    profiles_.write(profiles_csv(step));
    for (const Bundle& bundle : *step.bundles) {
      if (bundle.status == BundleStatus::missing) continue;
      const auto writer = make_fibre_writer(outputs_.create(folder_ / "bundles" / (bundle.name + ".tck")));
      writer->write(bundle.fibres);
      writer->finish();
      ++files;
    }
  });
  return {.lines = {fmt::format("Wrote bundles.csv, profiles.csv and the fibres of {} to {}.",
                                count_of(files, "bundle"), folder_.string())}};
}

}  // namespace tracta::mri
