#include "mri/pipeline/atlas_install.hpp"

#include <cstdio>

#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "mri/atlas_io/upstream_atlas.hpp"

namespace tracta::app {
namespace {

void run_atlas_install(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  mri::AtlasInstall install(
      given_path(arguments, "-o"),
      arguments.given("--from") ? std::optional(arguments.text("--from")) : std::nullopt, job);
  // Not a part of the summary, since they bind a user who asks for --quiet too.
  std::fputs((mri::upstream_terms() + "\n").c_str(), stderr);
  tell(session, install.run());
}

}  // namespace

Command atlas_install_command() {
  return {"atlas install",
          "Download the template, the named bundles and the labels, check them, and show their terms",
          "tracta atlas install",
          {{"-o", "DIR",
            "The atlas's folder (default: $XDG_DATA_HOME/tracta/atlas, or ~/.local/share/tracta/atlas)"},
           {"--from", "FOLDER|URL",
            "Where the six upstream files are (default: their pinned commit on github.com)"}},
          run_atlas_install};
}

}  // namespace tracta::app
