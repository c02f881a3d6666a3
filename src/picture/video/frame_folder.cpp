// A folder whose picture files are the frames, in the order of their names.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/natural_order.hpp"
#include "base/io/positioned_file.hpp"
#include "picture/io/picture_file.hpp"
#include "picture/video/frame_store.hpp"

namespace tracta::picture {
namespace {

/// Whether the digits after a point count by themselves, as in exam7.10 or 12.30.05. A fraction of varying
/// length does not end in 0, and those of one length have the same order either way.
bool counts_after_point(std::string_view stem) {
  while (!stem.empty()) {
    if (!is_decimal_digit(stem[0])) {
      stem.remove_prefix(1);
      continue;
    }
    take_digits(stem);
    const std::string_view fraction = take_fraction(stem);
    if ((fraction.size() > 1 && fraction.ends_with('0')) || !take_fraction(stem).empty()) return true;
  }
  return false;
}

struct NameParts {
  NameParts(std::string_view name, bool has_fractions) {
    for (std::string_view rest = name_stem(name); !rest.empty();) {
      if (!is_decimal_digit(rest[0])) {
        pattern += rest[0];
        rest.remove_prefix(1);
        continue;
      }
      const std::string_view start = rest;
      take_digits(rest);
      if (has_fractions) take_fraction(rest);
      numbers.push_back(parse_number(start.substr(0, start.size() - rest.size())).value_or(0));
      pattern += '/';
    }
    pattern = lower_case(pattern);
  }

  /// The stem with a slash, which no name holds, for each number.
  std::string pattern;
  std::vector<double> numbers;
};

class FrameFolder final : public IndexedFrameStore {
 public:
  FrameFolder(const Path& folder, const Execution& execution) : folder_(absolute(folder)) {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      throw_if_cancelled(execution);
      const std::string file = entry->path().filename();
      // A link to nothing is a frame that was lost. macOS leaves a hidden ._ file beside each that it copies.
      std::error_code ignored;
      const bool is_file = entry->is_regular_file(ignored) || !entry->exists(ignored);
      if (!is_file || file.starts_with('.') || !has_picture_extension(file)) continue;
      if (starts_.size() == kMaxVideoFrames) throw too_many_frames_error(folder);
      starts_.push_back(names_.size());
      names_.append(file).push_back('\0');
    }
    if (failure) throw system_error(folder, "list it", failure.value());
    if (starts_.empty()) {
      throw file_error(folder, "it holds no JPEG, PNG, BMP, TIFF, PGM or PPM file",
                       "Name the folder that holds the frames themselves");
    }
    has_fractions_ = std::ranges::none_of(
        starts_, [&](std::size_t start) { return counts_after_point(name_stem(name_at(start))); });
    std::ranges::sort(starts_, [&](std::size_t one, std::size_t other) {
      return is_naturally_before(name_at(one), name_at(other), has_fractions_);
    });
    std::optional<std::string> doubt = twins();
    if (!doubt) doubt = stray_name();
    if (!doubt) doubt = uneven_step();
    if (doubt) warn(execution, fmt::format("{}: {}", folder.string(), *doubt));
  }

  std::uint64_t frames() const override { return starts_.size(); }
  std::optional<double> time(std::uint64_t /*frame*/) const override { return std::nullopt; }
  std::string format() const override { return "folder of pictures"; }

  void read(Packet& packet) const override {
    const Path path = folder_ / name_at(starts_[packet.frame]);
    packet.content = Packet::Content::damaged;
    packet.bytes.clear();
    std::optional<PositionedFile> file;
    try {
      file.emplace(path);
    } catch (const Error&) {
      // A file that is there but may not be read is no fault of the recording.
      std::error_code unknown;
      if (exists(path, unknown) || unknown) throw;
      return;
    }
    if (file->size() > kMaxPacketBytes) return;
    packet.bytes.resize(file->size());
    packet.bytes.resize(file->read_into(0, packet.bytes));
    packet.content = packet.bytes.empty() ? Packet::Content::dropped : Packet::Content::picture;
  }

 private:
  std::string_view name_at(std::size_t start) const { return &names_[start]; }

  NameParts parts_of(std::size_t frame) const { return {name_at(starts_[frame]), has_fractions_}; }
  std::string quoted_name(std::size_t frame) const { return excerpt(name_at(starts_[frame])); }

  std::optional<std::string> twins() const {
    const auto twin = std::ranges::adjacent_find(starts_, [&](std::size_t one, std::size_t other) {
      return std::is_eq(
          compare_naturally(name_stem(name_at(one)), name_stem(name_at(other)), has_fractions_));
    });
    if (twin == starts_.end()) return std::nullopt;
    return fmt::format("{} and {} are taken as two frames. Remove one if they are copies.",
                       excerpt(name_at(twin[0])), excerpt(name_at(twin[1])));
  }

  /// The middle name stands for the rest, if most are like it.
  std::optional<std::string> stray_name() const {
    const NameParts usual = parts_of(frames() / 2);
    std::size_t strays = 0;
    std::size_t first = 0;
    for (std::size_t frame = 0; frame < frames(); ++frame) {
      if (parts_of(frame).pattern != usual.pattern && strays++ == 0) first = frame;
    }
    if (strays == 0 || 2 * strays >= frames()) return std::nullopt;
    return fmt::format("{} is taken as frame {}, but is not named as most are{}. Move away what is no frame.",
                       quoted_name(first), first,
                       strays > 1 ? fmt::format(", like {} more", strays - 1) : "");
  }

  /// Steps are taken between neighbours that differ in one number. Times in names may be rounded.
  std::optional<std::string> uneven_step() const {
    struct Steps {
      std::size_t count = 0;
      std::size_t first_frame = 0;
    };
    std::map<double, Steps> steps;
    NameParts last = parts_of(0);
    for (std::size_t frame = 1; frame < frames(); ++frame) {
      NameParts parts = parts_of(frame);
      const auto [before, after] = std::ranges::mismatch(last.numbers, parts.numbers);
      if (parts.pattern == last.pattern && after != parts.numbers.end() &&
          std::equal(after + 1, parts.numbers.end(), before + 1))
        ++steps.try_emplace(*after - *before, Steps{0, frame}).first->second.count;
      last = std::move(parts);
    }
    const auto usual =
        std::ranges::max_element(steps, {}, [](const auto& step) { return step.second.count; });
    std::size_t first = frames();
    for (const auto& [size, step] : steps) {
      if (std::max(size, usual->first) > 1.6 * std::min(size, usual->first))
        first = std::min(first, step.first_frame);
    }
    if (first == frames()) return std::nullopt;
    return fmt::format(
        "the numbers in its names step unevenly, first from {} to {}. Frames are numbered without "
        "gaps, so put an empty file for each that is missing.",
        quoted_name(first - 1), quoted_name(first));
  }

  Path folder_;
  bool has_fractions_ = false;
  /// Each ends in a zero byte. As strings they would take several times the memory.
  std::string names_;
  std::vector<std::size_t> starts_;
};

}  // namespace

std::shared_ptr<const FrameStore> open_frame_folder(const Path& folder, const Execution& execution) {
  return std::make_shared<FrameFolder>(folder, execution);
}

}  // namespace tracta::picture
