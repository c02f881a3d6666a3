#include "capsule/classify/training.hpp"

#include <fmt/core.h>
#include <libsvm/svm.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "capsule/classify/descriptor.hpp"
#include "capsule/model/zones.hpp"
#include "tracta/error.hpp"

namespace tracta::capsule {
namespace {

/// As `svm-train -t 1 -d 3 -g 1 -r 1` has them.
constexpr svm_parameter kTrainingParameters{.svm_type = C_SVC,
                                            .kernel_type = POLY,
                                            .degree = 3,
                                            .gamma = 1,
                                            .coef0 = 1,
                                            .cache_size = 100,
                                            .eps = 1e-3,
                                            .C = 1,
                                            .shrinking = 1};

/// The job on whose behalf this thread is inside LIBSVM.
thread_local const Execution* training_job = nullptr;

/// LIBSVM prints every thousand iterations, and that is the only time that it calls out. So this both keeps
/// it quiet and stops it. Its kernel cache is freed on the way out; a few bytes a sample are not.
void hear_from_libsvm(const char* /*text*/) {
  if (training_job != nullptr) throw_if_cancelled(*training_job);
}

/// LIBSVM's rows, of which the repeats of one sample share their nodes.
class TrainingRows {
 public:
  explicit TrainingRows(const ZoneSamples& samples) {
    const std::size_t largest = std::ranges::max(samples, {}, &std::vector<Descriptor>::size).size();
    std::vector<std::size_t> row_starts;
    for (std::size_t zone = 0; zone < samples.size(); ++zone) {
      std::vector<std::size_t> starts;
      for (const Descriptor& descriptor : samples[zone]) starts.push_back(add_nodes(descriptor));
      for (std::size_t i = 0; i < largest && !starts.empty(); ++i) {
        row_starts.push_back(starts[i * starts.size() / largest]);
        zones_.push_back(zone);
      }
    }
    for (const std::size_t start : row_starts) rows_.push_back(&nodes_[start]);
  }

  Svm train(std::size_t zone, const Execution& execution) const {
    std::vector<svm_node*> rows = rows_;
    std::vector<double> labels;
    labels.reserve(zones_.size());
    for (const std::size_t own : zones_) labels.push_back(own == zone ? 1 : -1);
    const svm_problem problem{static_cast<int>(rows.size()), labels.data(), rows.data()};

    training_job = &execution;
    const auto forget = [](const Execution*) { training_job = nullptr; };
    const std::unique_ptr<const Execution, decltype(forget)> heard(&execution, forget);
    const auto destroy = [](svm_model* model) { svm_free_and_destroy_model(&model); };
    const std::unique_ptr<svm_model, decltype(destroy)> model(svm_train(&problem, &kTrainingParameters),
                                                              destroy);
    return as_svm(*model);
  }

 private:
  std::size_t add_nodes(const Descriptor& descriptor) {
    const std::size_t start = nodes_.size();
    for (std::size_t bin = 0; bin < kDescriptorBins; ++bin) {
      if (descriptor[bin] > 15) throw UsageError("a descriptor's levels run from 0 to 15.");
      if (descriptor[bin] > 0) nodes_.push_back({static_cast<int>(bin + 1), descriptor[bin] / 15.0});
    }
    nodes_.push_back({-1, 0});
    return start;
  }

  /// The repeats of a sample become one vector.
  static Svm as_svm(const svm_model& model) {
    const double sign = model.label[0] == 1 ? 1 : -1;
    std::map<const svm_node*, double> coefficients;
    for (int vector = 0; vector < model.l; ++vector)
      coefficients[model.SV[vector]] += model.sv_coef[0][vector];
    Svm svm{.rho = sign * model.rho[0]};
    for (const auto& [first, coefficient] : coefficients) {
      svm.coefficients.push_back(sign * coefficient);
      for (const svm_node* node = first; node->index > 0; ++node) {
        svm.bins.push_back(static_cast<std::uint8_t>(node->index - 1));
        svm.values.push_back(node->value);
      }
      svm.starts.push_back(static_cast<std::uint32_t>(svm.bins.size()));
    }
    return svm;
  }

  std::vector<svm_node> nodes_;
  std::vector<svm_node*> rows_;
  std::vector<std::size_t> zones_;
};

/// Scores 1 less than the mean of the trained zones, and so always less than the highest of them. No constant
/// would, short of one that dwarfs every real score.
Svm never_highest(const CapsuleModel& model, std::span<const std::size_t> trained) {
  const double share = 1 / static_cast<double>(trained.size());
  Svm mean{.rho = 1};
  for (const std::size_t zone : trained) {
    const Svm& svm = model.zones[zone];
    mean.rho += share * svm.rho;
    for (std::size_t vector = 0; vector < svm.coefficients.size(); ++vector) {
      mean.coefficients.push_back(share * svm.coefficients[vector]);
      mean.starts.push_back(static_cast<std::uint32_t>(mean.bins.size() + svm.starts[vector + 1]));
    }
    mean.bins.insert(mean.bins.end(), svm.bins.begin(), svm.bins.end());
    mean.values.insert(mean.values.end(), svm.values.begin(), svm.values.end());
  }
  return mean;
}

}  // namespace

CapsuleModel train_capsule_model(const ZoneSamples& samples, const Execution& execution) {
  std::vector<std::size_t> trained;
  for (std::size_t zone = 0; zone < samples.size(); ++zone) {
    if (samples[zone].size() > kMaxFramesPerZone)
      throw UsageError(fmt::format("training takes at most {} frames a zone.", kMaxFramesPerZone));
    if (!samples[zone].empty()) trained.push_back(zone);
  }
  if (trained.size() < 2) throw UsageError("training needs frames of at least two zones.");

  static std::once_flag hooked;
  std::call_once(hooked, svm_set_print_string_function, hear_from_libsvm);
  const TrainingRows rows(samples);
  CapsuleModel model;
  Progress progress(execution, "Training", trained.size());
  progress.advance(0);
  parallel_for(thread_count(execution), trained.size(), [&](std::size_t i, unsigned) {
    model.zones[trained[i]] = rows.train(trained[i], execution);
    progress.advance(1);
  });
  for (std::size_t zone = 0; zone < samples.size(); ++zone) {
    if (!samples[zone].empty()) continue;
    warn(execution,
         fmt::format("there are no frames of the {} to train on, so the model never picks that zone.",
                     zone_name(kZones[zone])));
    model.zones[zone] = never_highest(model, trained);
    model.is_untrained[zone] = true;
  }
  return model;
}

}  // namespace tracta::capsule
