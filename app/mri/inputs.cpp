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

std::optional<Path> given_path(const Arguments& arguments, std::string_view option) {
  return arguments.given(option) ? std::optional<Path>(arguments.text(option)) : std::nullopt;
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

mri::ImageHeader load_scan_header(const Arguments& arguments, std::string_view name, mri::Job& job) {
  std::optional<std::int64_t> series;
  if (arguments.given("--series"))
    series = static_cast<std::int64_t>(arguments.integer("--series", 0, INT32_MAX));
  return mri::load_scan_header(arguments.text(name), series, job);
}

mri::ImageHeader load_header(Session& session, const Path& path) {
  mri::Job job = job_of(session);
  return mri::load_header(path, job);
}

}  // namespace tracta::app
