#include "app/mri/inputs.hpp"

#include <cstdint>

namespace tracta::app {

mri::Job job_of(Session& session) {
  return {
      session.execution(), &session.outputs(),
      [&session](std::string_view stage, const std::function<void()>& work) { session.timed(stage, work); }};
}

void tell(Session& session, const mri::Summary& summary) {
  session.summary().update(summary.figures);
  for (const std::string& line : summary.lines) session.say(line);
}

std::optional<std::string> given_text(const Arguments& arguments, std::string_view option) {
  return arguments.given(option) ? std::optional(arguments.text(option)) : std::nullopt;
}

std::optional<Path> given_path(const Arguments& arguments, std::string_view option) {
  return given_text(arguments, option);
}

std::vector<mri::RegionSource> region_sources(const Arguments& arguments, std::string_view option) {
  std::vector<mri::RegionSource> sources;
  for (const std::string& text : arguments.texts(option)) sources.push_back({text});
  return sources;
}

Parameters gradient_parameters() {
  return {
      {"--series", "N", "The number of the series to take, where DICOM holds several"},
      {"--bval", "FILE", "FSL b-values (default: the scan's header, or the .bval beside the scan)"},
      {"--bvec", "FILE", "FSL directions (default: the scan's header, or the .bvec beside the scan)"},
      {"--grad", "FILE", "An MRtrix table instead: rows of x y z b in world axes"},
  };
}

mri::GradientSource gradient_source(const Arguments& arguments) {
  return {given_path(arguments, "--bval"), given_path(arguments, "--bvec"), given_path(arguments, "--grad")};
}

std::optional<std::int64_t> given_series(const Arguments& arguments) {
  if (!arguments.given("--series")) return std::nullopt;
  return static_cast<std::int64_t>(arguments.integer("--series", 0, INT32_MAX));
}

mri::ImageHeader load_scan_header(const Arguments& arguments, std::string_view name, mri::Job& job) {
  return mri::load_scan_header(arguments.text(name), given_series(arguments), job);
}

mri::ImageHeader load_header(Session& session, const Path& path) {
  mri::Job job = job_of(session);
  return mri::load_header(path, job);
}

}  // namespace tracta::app
