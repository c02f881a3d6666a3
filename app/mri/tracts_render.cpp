#include <fmt/core.h>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "base/plot/png.hpp"
#include "mri/report/fibre_picture.hpp"

namespace tracta::app {
namespace {

enum class Colouring { direction, file };

constexpr std::uint64_t kSmallestPicture = 200;
constexpr std::uint64_t kLargestPicture = 4000;

void read_fibres_once(Session& session, const Path& path, Progress& progress, const FibreSink& sink) {
  const std::unique_ptr<mri::FibreReader> reader = open_fibre_input(session, path);
  for (FibreBatch batch; reader->read(batch); progress.advance(batch.size())) sink(batch);
}

mri::FibreScene scene_to_render(Session& session) {
  const Arguments& arguments = session.arguments();
  const int size = static_cast<int>(arguments.integer("--size", kSmallestPicture, kLargestPicture));
  mri::FibreScene scene;
  if (arguments.text("--view") != "all") scene.views = {arguments.choice<mri::View>("--view")};
  scene.max_height = size;
  scene.max_width = size * static_cast<int>(scene.views.size());
  if (arguments.given("--background")) {
    const mri::ImageHeader header = load_header(session, arguments.text("--background"));
    scene.background = mri::automatic_backdrop(mri::load_image(header, job_of(session)));
  }
  Progress measuring(session.execution(), "Measuring", 0);
  for (const Path path : arguments.texts("IN")) {
    read_fibres_once(session, path, measuring, [&](const FibreBatch& batch) { scene.extent.add(batch); });
    if (arguments.choice<Colouring>("--colour") == Colouring::file) {
      scene.legend.push_back({without_gz(path).stem().string(), mri::bundle_colour(scene.legend.size())});
    }
  }
  // A large picture, or a dense one, gains little from finer samples and pays most for them.
  scene.samples = size <= 1500 && scene.extent.fibres <= 50'000 ? 3 : 2;
  return scene;
}

void run_tracts_render(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::vector<std::string>& inputs = arguments.texts("IN");
  const Path destination = arguments.text("-o");
  check_png_name(destination);
  for (const std::string& input : inputs) {
    mri::check_fibres_can_be_reread(input);
    session.outputs().protect(input);
  }
  OutputFile& file = session.outputs().create(destination);

  mri::FibreScene scene = session.timed("measure", [&] { return scene_to_render(session); });
  const mri::FibreExtent extent = scene.extent;
  const bool by_file = !scene.legend.empty();
  if (extent.points == 0) warn(session.execution(), "there are no fibres to draw.");
  const plot::Canvas canvas = session.timed("draw", [&] {
    mri::FibrePicture picture(std::move(scene), session.execution());
    Progress drawing(session.execution(), "Drawing", extent.fibres);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const auto colour = by_file ? std::optional(mri::bundle_colour(index)) : std::nullopt;
      read_fibres_once(session, inputs[index], drawing,
                       [&](const FibreBatch& batch) { picture.draw(batch, colour); });
    }
    return picture.finish();
  });
  session.timed("write", [&] { file.write(plot::encode_png(canvas)); });

  session.summary().update(
      {{"fibres", extent.fibres}, {"width", canvas.width()}, {"height", canvas.height()}});
  session.say(fmt::format("Drew {} in {}, {} by {} pixels.", count_of(extent.fibres, "fibre"),
                          destination.string(), canvas.width(), canvas.height()));
}

}  // namespace

Command tracts_render_command() {
  return {
      .name = "tracts render",
      .summary = "Draw fibres as a picture, with no display",
      .example = "tracta tracts render out/tracks.tck --background out/fa.nii.gz -o tracks.png",
      .parameters = fibre_input_parameters(true) +
                    Parameters{{.name = "-o", .value = "OUT.png", .help = "The picture", .required = true},
                               {"--view",
                                "V",
                                "From above, from behind, from the left, or all three",
                                "all",
                                {"axial", "coronal", "sagittal", "all"}},
                               {"--background", "IMAGE", "Draw a slice of this image behind the fibres"},
                               {"--colour",
                                "BY",
                                "Colour by direction, or each file alike, with a legend",
                                "direction",
                                {"direction", "file"}},
                               {"--size", "PIXELS", "The greatest width and height of each view", "1000"}},
      .run = run_tracts_render,
  };
}

}  // namespace tracta::app
