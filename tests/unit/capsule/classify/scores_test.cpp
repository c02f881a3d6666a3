#include <gtest/gtest.h>
#include <libsvm/svm.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <thread>

#include "capsule/classify/cubic.hpp"
#include "capsule/classify/models.hpp"
#include "capsule/classify/training.hpp"
#include "capsule/model/zones.hpp"
#include "support/backends.hpp"

namespace tracta::testing {
namespace {

/// LIBSVM's own decision value.
double libsvm_score(const Svm& svm, FeatureScale scale, const Descriptor& descriptor) {
  const int count = static_cast<int>(svm.coefficients.size());
  std::vector<svm_node> nodes;
  nodes.reserve(svm.bins.size() + count);
  std::vector<svm_node*> vectors;
  for (int vector = 0; vector < count; ++vector) {
    vectors.push_back(nodes.data() + nodes.size());
    for (std::size_t entry = svm.starts[vector]; entry < svm.starts[vector + 1]; ++entry)
      nodes.push_back({svm.bins[entry] + 1, svm.values[entry]});
    nodes.push_back({-1, 0});
  }
  std::vector<svm_node> features;
  for (int bin = 0; bin < 256; ++bin) {
    if (descriptor[bin] > 0)
      features.push_back({bin + 1, descriptor[bin] / (scale == FeatureScale::unit ? 15.0 : 1)});
  }
  features.push_back({-1, 0});

  auto* coefficients = const_cast<double*>(svm.coefficients.data());
  double rho = svm.rho;
  int labels[] = {1, -1};
  int counts[] = {count, 0};
  const svm_model model{
      .param = {C_SVC, static_cast<int>(svm.kernel), static_cast<int>(svm.degree), svm.gamma, svm.coef0},
      .nr_class = 2,
      .l = count,
      .SV = vectors.data(),
      .sv_coef = &coefficients,
      .rho = &rho,
      .label = labels,
      .nSV = counts};
  double score = 0;
  svm_predict_values(&model, features.data(), &score);
  return score;
}

/// The largest error in any zone, over that zone's largest score.
double error_beside_libsvm(const CapsuleModel& model, const std::vector<Descriptor>& frames,
                           const Execution& execution) {
  const std::vector<ZoneScores> scores = CapsuleClassifier(model, execution).score(frames, execution);
  double worst = 0;
  for (std::size_t zone = 0; zone < 4; ++zone) {
    double largest = 0;
    double error = 0;
    for (std::size_t frame = 0; frame < frames.size(); ++frame) {
      const double expected = libsvm_score(model.zones[zone], model.scale, frames[frame]);
      if (!std::isfinite(scores[frame][zone])) return INFINITY;
      largest = std::max(largest, std::abs(expected));
      error = std::max(error, std::abs(scores[frame][zone] - expected));
    }
    worst = std::max(worst, error / largest);
  }
  return worst;
}

/// With an empty one, and one of bins that no vector has.
std::vector<Descriptor> test_descriptors(std::size_t ordinary) {
  std::vector<Descriptor> frames{Descriptor{}, random_descriptor(0, 20, 256)};
  for (std::size_t i = 0; i < ordinary; ++i) frames.push_back(random_descriptor(i));
  return frames;
}

CapsuleModel mixed_kernels() {
  return {{Svm{SvmKernel::polynomial, 3, 0.5, -1}, Svm{SvmKernel::polynomial, 2}, Svm{SvmKernel::rbf, 0, 0.7},
           Svm{SvmKernel::sigmoid, 0, 0.6, -1}}};
}

class Scores : public BackendTest {};
TRACTA_TEST_ON_EVERY_BACKEND(Scores);

TEST_P(Scores, OfCubicsMatchLibsvmWhenSixDigitsCancel) {
  for (const FeatureScale scale : {FeatureScale::unit, FeatureScale::raw}) {
    const CapsuleModel model = cancelling_model({.scale = scale}, 40);
    ASSERT_TRUE(capsule::CubicTable(model, {}).holds(3));
    EXPECT_LT(error_beside_libsvm(model, test_descriptors(35), execution()), 1e-6);
  }
}

TEST_P(Scores, OfOtherKernelsMatchLibsvmWhenSixDigitsCancel) {
  EXPECT_LT(error_beside_libsvm(cancelling_model(mixed_kernels(), 70), test_descriptors(35), execution()),
            1e-5);
  const CapsuleModel raw{{Svm{SvmKernel::linear}, Svm{SvmKernel::polynomial, 9}, Svm{SvmKernel::rbf, 0, 0.01},
                          Svm{SvmKernel::polynomial, 0}},
                         FeatureScale::raw};
  CapsuleModel model = cancelling_model(raw, 10);
  for (double& coefficient : model.zones[1].coefficients) coefficient *= 1e-30;
  EXPECT_LT(error_beside_libsvm(model, test_descriptors(20), execution()), 1e-5);
}

TEST_P(Scores, OfFullFramesAndFullVectorsMatchLibsvm) {
  CapsuleModel model;
  for (std::size_t i = 0; i < 12; ++i) {
    add_vector(model.zones[0], i % 2 == 0 ? 1 : -1, random_descriptor(i, 20, 90), 1.0 / 15);
    add_vector(model.zones[1], i % 2 == 0 ? 1 : -1, random_descriptor(i, 400, 256), 1.0 / 15);
  }
  add_vector(model.zones[2], 2, {}, 1);
  model.zones[3].rho = 3;
  const capsule::CubicTable table(model, {});
  ASSERT_TRUE(table.holds(0) && !table.holds(1));
  std::vector<Descriptor> frames = test_descriptors(2);
  frames.emplace_back().fill(15);
  frames.push_back(random_descriptor(1, 20, 90));
  EXPECT_LT(error_beside_libsvm(model, frames, execution()), 1e-6);
}

TEST_P(Scores, DependOnNeitherThreadsNorNeighbours) {
  const CapsuleModel model = cancelling_model(mixed_kernels(), 10);
  const std::vector<Descriptor> frames = test_descriptors(75);
  const std::vector<ZoneScores> whole = CapsuleClassifier(model, execution()).score(frames, execution());
  const ChunkLimit limit(7);
  const CapsuleClassifier classifier(model, execution(3));
  std::vector<ZoneScores> first;
  std::jthread other([&] { first = classifier.score(std::span(frames).first(29), execution(2)); });
  const std::vector<ZoneScores> rest = classifier.score(std::span(frames).subspan(29), execution(3));
  other.join();
  first.insert(first.end(), rest.begin(), rest.end());
  EXPECT_EQ(first, whole);
  EXPECT_TRUE(classifier.score({}).empty());
}

class TinyScores : public BackendTest {};
TRACTA_TEST_ON_EVERY_BACKEND(TinyScores);

TEST_P(TinyScores, MatchLibsvm) {
  EXPECT_LT(error_beside_libsvm(cancelling_model(mixed_kernels(), 1), test_descriptors(1), execution()),
            1e-5);
}

RC_GTEST_PROP(CubicTable, EqualsTheSumOverAnyVectors, (std::uint32_t seed)) {
  CapsuleModel model;
  for (Svm& svm : model.zones) {
    svm = {SvmKernel::polynomial, 3, *rc::gen::inRange(-8, 9) / 4.0, *rc::gen::inRange(-4, 5) / 2.0, 100};
    for (int vectors = *rc::gen::inRange(0, 4); vectors > 0; --vectors)
      add_vector(svm, *rc::gen::inRange(-9, 10), random_descriptor(++seed, *rc::gen::inRange(0, 9), 8), 0.07);
  }
  const std::vector frames{Descriptor{}, random_descriptor(seed, 6, 8), random_descriptor(seed + 1, 30, 8)};
  RC_ASSERT(error_beside_libsvm(model, frames, {.device = "cpu", .threads = 1}) < 1e-6);
}

TEST(Classifier, RefusesUnsoundModelsAndLevels) {
  const CapsuleModel sound = cancelling_model({}, 1);
  const auto refuses = [&](void (*spoil)(Svm&)) {
    CapsuleModel model = sound;
    spoil(model.zones[2]);
    EXPECT_THROW(CapsuleClassifier{model}, UsageError);
  };
  refuses([](Svm& svm) { svm.starts.clear(); });
  refuses([](Svm& svm) { svm.starts[1] = 1000; });
  refuses([](Svm& svm) { svm.values.pop_back(); });
  refuses([](Svm& svm) { svm.bins[1] = svm.bins[0]; });
  refuses([](Svm& svm) { svm.values[0] = NAN; });
  refuses([](Svm& svm) { svm.gamma = 1e12; });
  refuses([](Svm& svm) { svm.kernel = SvmKernel{4}; });
  EXPECT_THROW(CapsuleClassifier(sound).score(std::vector(1, Descriptor{16})), UsageError);
}

capsule::ZoneSamples separable_samples(const std::array<std::size_t, 4>& sizes) {
  capsule::ZoneSamples samples;
  for (std::size_t zone = 0; zone < 4; ++zone) {
    for (std::size_t i = 0; i < sizes[zone]; ++i)
      samples[zone].emplace_back(random_descriptor(100 * zone + i))[1 + zone] = 15;
  }
  return samples;
}

TEST(Training, NeverPicksAZoneWithoutFrames) {
  const capsule::ZoneSamples samples = separable_samples({0, 3, 30, 12});
  std::string warning;
  const CapsuleClassifier classifier(
      capsule::train_capsule_model(samples, {.on_warning = [&](auto text) { warning = text; }}));
  EXPECT_NE(warning.find("oesophagus"), std::string::npos);
  for (std::size_t zone = 1; zone < 4; ++zone) {
    for (const ZoneScores& scores : classifier.score(samples[zone]))
      EXPECT_EQ(capsule::best_zone(scores), capsule::kZones[zone]);
  }
  for (const ZoneScores& scores : classifier.score(test_descriptors(200)))
    EXPECT_NE(capsule::best_zone(scores), Zone::oesophagus);
  EXPECT_THROW(capsule::train_capsule_model(separable_samples({0, 3, 0, 0}), {}), UsageError);
}

TEST(Training, GivesTheSameBytesOnAnyThreads) {
  const capsule::ZoneSamples samples = separable_samples({5, 20, 20, 7});
  EXPECT_EQ(capsule::encode_capsule_model(capsule::train_capsule_model(samples, {.threads = 1})),
            capsule::encode_capsule_model(capsule::train_capsule_model(samples, {.threads = 4})));
}

}  // namespace
}  // namespace tracta::testing
