// A folder whose picture files are the frames, in the order of their names.
#include <fmt/core.h>

#include <algorithm>

#include "core/progress.hpp"
#include "core/text.hpp"
#include "io/frame_store.hpp"
#include "io/picture_file.hpp"
#include "io/positioned_file.hpp"

namespace tracta {
namespace {

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Takes the digits that `text` starts with, and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_decimal_digit) - text.begin());
  std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

std::strong_ordering compare_naturally(std::string_view first, std::string_view second) {
  const auto folded = [](char letter) {
    return static_cast<unsigned char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  };
  while (!first.empty() && !second.empty()) {
    if (is_decimal_digit(first[0]) && is_decimal_digit(second[0])) {
      const std::string_view one = take_digits(first);
      const std::string_view other = take_digits(second);
      if (one != other) return std::pair(one.size(), one) <=> std::pair(other.size(), other);
    } else {
      if (folded(first[0]) != folded(second[0])) return folded(first[0]) <=> folded(second[0]);
      first.remove_prefix(1);
      second.remove_prefix(1);
    }
  }
  return first.size() <=> second.size();
}

std::string_view name_stem(std::string_view name) { return name.substr(0, name.rfind('.')); }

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
    std::ranges::sort(starts_, is_naturally_before, [&](std::size_t start) { return name_at(start); });
    warn_of_twins(folder, execution);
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

  void warn_of_twins(const Path& folder, const Execution& execution) const {
    const auto twin = std::ranges::adjacent_find(starts_, [&](std::size_t one, std::size_t other) {
      return std::is_eq(compare_naturally(name_stem(name_at(one)), name_stem(name_at(other))));
    });
    if (twin == starts_.end()) return;
    warn(execution, fmt::format("{}: {} and {} are taken as two frames. Remove one if they are copies.",
                                folder.string(), excerpt(name_at(twin[0])), excerpt(name_at(twin[1]))));
  }

  Path folder_;
  /// Each ends in a zero byte. As strings they would take several times the memory.
  std::string names_;
  std::vector<std::size_t> starts_;
};

}  // namespace

bool is_naturally_before(std::string_view first, std::string_view second) {
  const std::strong_ordering order = compare_naturally(name_stem(first), name_stem(second));
  return std::is_eq(order) ? first < second : std::is_lt(order);
}

std::shared_ptr<const FrameStore> open_frame_folder(const Path& folder, const Execution& execution) {
  return std::make_shared<FrameFolder>(folder, execution);
}

}  // namespace tracta
