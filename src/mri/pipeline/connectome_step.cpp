#include "mri/pipeline/connectome_step.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"
#include "mri/connectome/connectome.hpp"
#include "mri/connectome/sift.hpp"
#include "mri/pipeline/fod_input.hpp"
#include "mri/tract_io/weights_file.hpp"
#include "mri/volume_io/label_image.hpp"

namespace tracta::mri {

GivenWeights load_weights(const Path& path, Job& job) {
  job.protect(path);
  return job.timed("read", [&] { return read_weights(path); });
}

Weighting run_weighing(const FibreSource& source, std::string_view fibres, const ImageHeader& fod, Job& job) {
  Image image = load_fods(fod, {"none"}, job).fod;
  return run_weighing(source, fibres, std::move(image), fod.path.string(), job);
}

Weighting run_weighing(const FibreSource& source, std::string_view fibres, Image fod,
                       std::string_view fod_name, const Job& job) {
  const Host host(job.execution);
  const LobeMap map = job.timed("lobes", [&] { return split_into_lobes(fod, fod_name, host); });
  // The FODs are let go before the fibres take their room.
  fod = {};
  const LobeLengths lengths =
      job.timed("lengths", [&] { return measure_lobe_lengths(matched_with_images(source, job), map, host); });
  check_overlap(lengths, map.lobes, fibres, fod_name, job.execution);
  return job.timed("weigh", [&] { return fit_weights(lengths, map.lobes, host); });
}

Summary weighing_summary(const Weighting& weighting) {
  Summary summary{{{"fibres", weighting.weights.size()},
                   {"fibres_outside", weighting.fibres_outside},
                   {"lobes", weighting.lobes},
                   {"iterations", weighting.iterations},
                   {"misfit", weighting.misfit},
                   {"mu", weighting.mu}}};
  summary.lines.push_back(fmt::format("Weighed {} against {} in {}, which left {:.0f}% of the misfit.",
                                      count_of(weighting.weights.size(), "fibre"),
                                      count_of(weighting.lobes, "FOD lobe"),
                                      count_of(weighting.iterations, "iteration"), 100 * weighting.misfit));
  if (weighting.fibres_outside > 0) {
    summary.lines.push_back(
        fmt::format("{} met no lobe, and kept a weight of 1.", count_of(weighting.fibres_outside, "fibre")));
  }
  summary.lines.push_back(
      fmt::format("To compare subjects, multiply the weights by mu, which is {:.6g}.", weighting.mu));
  return summary;
}

Connectome run_connectome(const FibreSource& source, const ImageHeader& labels, Job& job) {
  const std::string name = labels.path.string();
  refuse_labels_merged_by_scale(labels);
  const LabelFinder finder = [&] {
    const Image image = load_scalar_image(labels, job);
    return job.timed("read", [&] { return LabelFinder(image, name); });
  }();
  return job.timed("connect", [&] {
    return connect_labels(matched_with_images(source, job), finder, name, job.execution);
  });
}

Summary connectome_summary(const Connectome& connectome) {
  const std::size_t rows = connectome.labels.back();
  Summary summary{{{"fibres", connectome.fibres},
                   {"fibres_assigned", connectome.fibres_assigned},
                   {"labels", connectome.labels.size()},
                   {"rows", rows},
                   {"connections", connectome.connections.size()}}};
  summary.lines.push_back(fmt::format(
      "{} of {} had a label at both ends, and made {} among {}.", with_commas(connectome.fibres_assigned),
      count_of(connectome.fibres, "fibre"), count_of(connectome.connections.size(), "connection"),
      count_of(connectome.labels.size(), "label")));
  if (rows > connectome.labels.size()) {
    summary.lines.push_back(fmt::format("The matrix has {}, with zeros for the labels that the image lacks.",
                                        count_of(rows, "row")));
  }
  return summary;
}

}  // namespace tracta::mri
