#include "mri/pipeline/run_fibres.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/io/csv.hpp"
#include "mri/connectome/connectome.hpp"
#include "mri/report/connectome_plot.hpp"
#include "mri/tract_io/connectome_file.hpp"
#include "mri/tract_io/weights_file.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {

WholeBrainFibres::WholeBrainFibres(const FitStep& fit, const Image* fod, std::uint64_t seeds,
                                   OutputFile& file, const Job& job)
    : file_(file), job_(job), space_(fit.scan.header.space) {
  TrackPlan plan{fod != nullptr ? FodTrackOptions() : TrackOptions()};
  plan.options.seeds = seeds;
  const FibreTracker tracker =
      fod != nullptr ? FibreTracker(FodInput{*fod, fit.options.mask}, job)
                     : FibreTracker(TensorInput{fit.fit.maps.at(Map::tensor), fit.options.mask}, job);
  const auto watch = [&](const FibreBatch& fibres) {
    sample_.add(fibres);
    weights_.notes.note_lengths(fibres);
  };
  tracking_ = tracker.track(plan, &file, watch, job);
}

FibreSource WholeBrainFibres::reread() const {
  return [reader = std::shared_ptr(open_staged_fibres(file_, job_.execution))](FibreBatch& batch) {
    return reader->read(batch);
  };
}

OutputFile& WholeBrainFibres::create_beside(const char* name) const {
  return job_.outputs->create(file_.destination().parent_path() / name);
}

Summary WholeBrainFibres::weigh(const Image& fod) {
  OutputFile& file = create_beside("weights.txt");
  Weighting weighting = run_weighing(reread(), "tracks.tck", fod, "the FODs", job_);
  const Summary summary = weighing_summary(weighting);
  weights_.notes.mu = weighting.mu;
  weights_.values = std::move(weighting.weights);
  job_.timed("write", [&] { write_weights(file, weights_.values, weights_.notes); });
  return summary;
}

Summary WholeBrainFibres::connect(const Image& labels, const std::map<std::int64_t, std::string>& names) {
  constexpr std::string_view kName = "the atlas's labels";
  connectome_ = job_.timed("connect", [&] {
    return connect_labels(with_weights(reread(), &weights_, "tracks.tck"), LabelFinder(labels, kName), kName,
                          job_.execution);
  });
  std::vector<std::uint32_t>& rows = connectome_.labels;
  std::string table = "index\tname\n";
  for (const auto& [label, name] : names) {
    if (label < 1 || label > kMaxConnectomeLabel) continue;
    rows.push_back(static_cast<std::uint32_t>(label));
    table += fmt::format("{}\t{}\n", label, csv_text(name));
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  job_.timed("write", [&] {
    write_connectome(create_beside("connectome.csv"), connectome_, job_.execution);
    write_image(create_beside("labels.nii.gz"), labels, job_.execution, VolumeKind::unspecified,
                {space_.sform_code, space_.qform_code});
    if (!names.empty()) create_beside("labels.tsv").write(table);
  });
  return connectome_summary(connectome_);
}

Section WholeBrainFibres::connectome_section() const {
  const auto figure = [this] {
    return plot::figure_html(
        draw_connectome(connectome_, "Sum of weights"), "Connectome",
        "The fibres' weights between each pair of the atlas's labels, which labels.tsv names.");
  };
  return {"Connectome", {}, {figure}};
}

}  // namespace tracta::mri
