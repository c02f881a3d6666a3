// What ties an exam's result to its video: its length, its times and the colours of its frames.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "base/core/checksum.hpp"
#include "base/core/text.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/io/exam.hpp"
#include "picture/video/timestamps.hpp"

namespace tracta::capsule {
namespace {

/// Levels by which a mean colour may differ, so that the same frames in another container pass.
constexpr int kColourTolerance = 2;

/// Evenly spaced, from the first to the last.
std::set<std::uint64_t> sampled_frames(std::uint64_t frames) {
  constexpr std::uint64_t kSteps = 7;
  std::set<std::uint64_t> sampled;
  for (std::uint64_t step = 0; step <= kSteps; ++step) sampled.insert((frames - 1) * step / kSteps);
  return sampled;
}

std::optional<MeanColour> decoded_colour(const picture::Video& video, std::uint64_t number) {
  picture::FrameDecoder decoder;
  picture::Packet packet;
  const auto frame = video.read_from(number)->read(packet) ? decoder.decode(packet) : std::nullopt;
  if (!frame) return std::nullopt;
  std::array<std::uint64_t, 4> sums{};
  for (std::size_t byte = 0; byte < frame->rgbx.size(); ++byte) sums[byte % 4] += frame->rgbx[byte];
  const std::uint64_t pixels = frame->width * frame->height;
  MeanColour colour{};
  for (std::size_t channel = 0; channel < 3; ++channel)
    colour[channel] = static_cast<std::uint8_t>((sums[channel] + pixels / 2) / pixels);
  return colour;
}

void lengthen_to(std::uint64_t frames, Exam& exam) {
  if (frames > exam.table.size() + exam.longest_skip) return;
  while (exam.table.size() < frames) exam.table.add(Zone::none, kUnscored, NAN);
}

}  // namespace

bool are_alike(const MeanColour& one, const MeanColour& other) {
  return std::ranges::equal(one, other, [](int a, int b) { return std::abs(a - b) <= kColourTolerance; });
}

void add_video_fingerprint(const picture::Video& video, ExamSource& source) {
  for (const std::uint64_t frame : sampled_frames(video.frames()))
    source.sampled_colours.push_back(decoded_colour(video, frame).value_or(MeanColour{}));
  for (std::uint64_t frame = 0; frame < video.frames() && video.time(frame); ++frame) {
    const double time = to_microsecond(*video.time(frame));
    source.times_checksum = crc32_of(std::as_bytes(std::span(&time, 1)), source.times_checksum);
  }
}

void fit_exam_to(const picture::Video* video, const picture::FrameTiming& timing, Exam& exam) {
  std::vector<double>& times = exam.table.times;
  const auto set_times = [&](const auto& time_of) {
    for (std::uint64_t frame = 0; frame < times.size(); ++frame)
      times[frame] = to_microsecond(time_of(frame));
  };
  if (video != nullptr) {
    lengthen_to(video->frames(), exam);
    if (timing.frames_per_second || timing.timestamps ||
        std::ranges::all_of(times, [](double time) { return std::isnan(time); }))
      set_times([&](std::uint64_t frame) { return video->time(frame).value_or(NAN); });
  } else if (timing.frames_per_second) {
    set_times([&](std::uint64_t frame) { return static_cast<double>(frame) / *timing.frames_per_second; });
  } else if (timing.timestamps) {
    const std::vector<double> stamps = picture::read_timestamps(*timing.timestamps);
    lengthen_to(stamps.size(), exam);
    if (stamps.size() != times.size()) {
      throw file_error(
          *timing.timestamps,
          fmt::format("it holds {} times, but the exam has {} frames", stamps.size(), times.size()),
          "Give one time for each frame, dropped ones too");
    }
    set_times([&](std::uint64_t frame) { return stamps[frame]; });
  }
}

std::string video_name(const picture::Video& video) {
  const Path path = std::filesystem::absolute(video.path()).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

void check_exam_is_of(const picture::Video& video, const Exam& exam, const Segments& segments,
                      const Path& where) {
  const auto refusal = [&](const std::string& evidence) {
    const std::string made_from = exam.source ? ", " + excerpt(exam.source->video) : "";
    return file_error(where, fmt::format("this result belongs to another video{}: {}", made_from, evidence),
                      "Name the video that it was made from, or segment this one into a new folder");
  };
  const std::uint64_t frames = exam.table.size();
  if (video.frames() != frames) {
    throw refusal(
        fmt::format("it has {} frames, and {} has {}", frames, video.path().string(), video.frames()));
  }
  if (!exam.source) return;
  std::set<std::uint64_t> compared = sampled_frames(frames);
  for (const Barrier& barrier : segments.barriers) {
    const std::uint64_t frame = barrier.automatic_first_frame.value_or(0);
    if (frame > 0) compared.insert({frame - 1, frame});
  }
  for (const std::uint64_t number : compared) {
    if (exam.table.zones[number] == Zone::none) continue;
    const std::optional<MeanColour> colour = decoded_colour(video, number);
    if (colour && are_alike(*colour, exam.source->colours[number])) continue;
    throw refusal(
        fmt::format("frame {} of {} is not the one that was scored", number, video.path().string()));
  }
}

}  // namespace tracta::capsule
