#include <fmt/core.h>

#include "app/capsule/capsule_models.hpp"
#include "app/commands.hpp"
#include "capsule/io/svm_text.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::app {
namespace {

std::string zone_model_argument(std::size_t zone) { return fmt::format("M{}", zone + 1); }

void run_capsule_import(Session& session) {
  const Arguments& arguments = session.arguments();
  std::optional<FeatureScale> scale;
  if (arguments.given("--scale")) scale = arguments.choice<FeatureScale>("--scale");
  std::array<Path, capsule::kZones.size()> paths;
  for (std::size_t zone = 0; zone < paths.size(); ++zone)
    session.outputs().protect(paths[zone] = arguments.text(zone_model_argument(zone)));
  OutputFile& file = session.outputs().create(arguments.text("-o"));
  save_model(session, file, session.timed("read", [&] {
    return capsule::import_capsule_model(paths, scale, session.execution());
  }));
}

}  // namespace

Command capsule_import_command() {
  Parameters parameters;
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone) {
    parameters.push_back(
        {.name = zone_model_argument(zone),
         .help = fmt::format("A binary model with +1 for the {}", capsule::zone_name(capsule::kZones[zone])),
         .required = true});
  }
  return {"capsule import", "Join four LIBSVM or SVMlight models, one a zone, into a Tracta model",
          "tracta capsule import oesophagus.svm stomach.svm bowel.svm colon.svm -o zones.model",
          parameters +
              Parameters{{.name = "-o", .value = "MODEL", .help = "The model to write", .required = true},
                         {"--scale",
                          "SCALE",
                          "Whether a feature is a level over 15, or the level",
                          "unit",
                          {"unit", "raw"}}},
          run_capsule_import};
}

}  // namespace tracta::app
