#include <fmt/format.h>

#include "app/capsule/capsule_models.hpp"
#include "app/commands.hpp"
#include "app/picture/video_input.hpp"
#include "base/core/text.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/pipeline/evaluation.hpp"

namespace tracta::app {
namespace {

template <class Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json error_sizes_json(const std::optional<capsule::ErrorSizes>& sizes) {
  return sizes ? Json{{"median", sizes->median}, {"mean", sizes->mean}, {"largest", sizes->largest}} : Json();
}

Json video_evaluation_json(const capsule::VideoEvaluation& video) {
  Json json{{"video", video.video},
            {"patient", video.patient.empty() ? Json() : Json(video.patient)},
            {"fold", video.fold == 0 ? Json() : Json(video.fold)}};
  for (std::size_t i = 0; i < video.barriers.size(); ++i) {
    const capsule::BarrierComparison& barrier = video.barriers[i];
    json["barriers"][capsule::zone_key(capsule::zone_after(i))] = {
        {"labelled", value_or_null(barrier.labelled)},
        {"found", value_or_null(barrier.found)},
        {"error_frames", value_or_null(barrier.error_frames())},
        {"error_minutes", value_or_null(barrier.error_minutes)}};
  }
  return json;
}

Json evaluation_json(const capsule::Evaluation& evaluation) {
  Json json{{"confusion", evaluation.confusion},
            {"accuracy", evaluation.accuracy()},
            {"macro_f1", evaluation.macro_f1()}};
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone)
    json["f1"][capsule::zone_key(capsule::kZones[zone])] = value_or_null(evaluation.f1(zone));
  for (std::size_t barrier = 0; barrier + 1 < capsule::kZones.size(); ++barrier) {
    const capsule::BarrierErrors errors = evaluation.errors(barrier);
    json["barrier_errors"][capsule::zone_key(capsule::zone_after(barrier))] = {
        {"compared", errors.compared},
        {"missed", errors.missed},
        {"invented", errors.invented},
        {"frames", error_sizes_json(errors.frames)},
        {"minutes", error_sizes_json(errors.minutes)}};
  }
  for (const capsule::VideoEvaluation& video : evaluation.videos)
    json["videos"].push_back(video_evaluation_json(video));
  return json;
}

std::string evaluation_text(const capsule::Evaluation& evaluation) {
  std::string text =
      fmt::format("Confusion matrix: frames by label (rows) and by highest score (columns)\n{:12}", "");
  for (const Zone zone : capsule::kZones) text += fmt::format("{:>13}", capsule::zone_name(zone));
  text += fmt::format("{:>8}\n", "F1");
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone) {
    const std::optional<double> f1 = evaluation.f1(zone);
    text += fmt::format("{:12}{:>13}{:>8}\n", capsule::zone_name(capsule::kZones[zone]),
                        fmt::join(evaluation.confusion[zone], ""), f1 ? fmt::format("{:.4f}", *f1) : "-");
  }
  text += fmt::format("\nMacro-F1 {:.4f}, accuracy {:.4f}\n\n", evaluation.macro_f1(), evaluation.accuracy());

  constexpr std::string_view kColumns = "{:12}{:>10}{:>8}{:>10}{:>28}{:>28}\n";
  text += "Barrier errors over the videos: median / mean / largest\n";
  text += fmt::format(kColumns, "", "compared", "missed", "invented", "frames", "minutes");
  const auto shown = [](const std::optional<capsule::ErrorSizes>& sizes, int digits) {
    return sizes ? fmt::format("{1:.{0}f} / {2:.{0}f} / {3:.{0}f}", digits, sizes->median, sizes->mean,
                               sizes->largest)
                 : "-";
  };
  for (std::size_t barrier = 0; barrier + 1 < capsule::kZones.size(); ++barrier) {
    const capsule::BarrierErrors errors = evaluation.errors(barrier);
    text += fmt::format(kColumns, capsule::zone_name(capsule::zone_after(barrier)), errors.compared,
                        errors.missed, errors.invented, shown(errors.frames, 1), shown(errors.minutes, 2));
  }
  return text;
}

void run_capsule_evaluate(Session& session) {
  const Arguments& arguments = session.arguments();
  const Execution& execution = session.execution();
  const bool has_model = arguments.given("--model");
  if (has_model == arguments.given("--folds"))
    throw UsageError("give either --model, to test that model, or --folds, to train and test by turns.");
  if (has_model && arguments.given("--frames-per-zone"))
    throw UsageError("--frames-per-zone is for training, so it goes with --folds, not --model.");
  const std::uint64_t folds = has_model ? 0 : arguments.integer("--folds", 2);
  const std::uint64_t frames_per_zone = frames_per_zone_of(arguments);
  const picture::FrameTiming timing = timing_of(session);
  const capsule::Manifest manifest = load_manifest(session);
  std::optional<CapsuleClassifier> classifier;
  if (has_model) classifier = classifier_of(session, load_model(session).model);
  OutputFile* const file = arguments.given("-o") ? &session.outputs().create(arguments.text("-o")) : nullptr;

  const capsule::Evaluation evaluation = session.timed("evaluate", [&] {
    return classifier ? capsule::evaluate_model(manifest, *classifier, timing, execution)
                      : capsule::evaluate_folds(manifest, folds, frames_per_zone, timing, execution);
  });
  session.summary().update(evaluation_json(evaluation));
  tell_of_frames(session, "Scored",
                 {evaluation.frames() + evaluation.damaged, evaluation.damaged, evaluation.device});
  if (file != nullptr) {
    const bool is_json = lower_case(file->destination().extension().string()) == ".json";
    file->write(is_json
                    ? evaluation_json(evaluation).dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                    : evaluation_text(evaluation));
  } else if (!arguments.given("--json")) {
    print(evaluation_text(evaluation));
  }
}

}  // namespace

Command capsule_evaluate_command() {
  return {"capsule evaluate",
          "Compare a model's zones and barriers with labels, or cross-validate by patient",
          "tracta capsule evaluate labels.csv --folds 5",
          {manifest_parameter(),
           {"--model", "MODEL", "The model to test"},
           {"--folds", "N", "Train N models, and test each on the patients that it was not trained on"},
           frames_per_zone_parameter(),
           {"--fps", "X", "Frames a second, in place of the videos' own times"},
           {"-o", "OUT", "Write the tables here, as JSON for a .json file (default: standard output)"}},
          run_capsule_evaluate};
}

}  // namespace tracta::app
