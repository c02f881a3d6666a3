// Small MJPEG AVI files, with the liberties that recorders take.
#pragma once

#include <string>
#include <vector>

#include "base/io/byte_order.hpp"
#include "picture/io/jpeg.hpp"
#include "picture/video/video.hpp"

namespace tracta::testing {

inline std::string grey_jpeg(std::uint8_t level, std::size_t side = 16) {
  const std::vector<std::uint8_t> rgbx(4 * side * side, level);
  return picture::encode_jpeg({side, side, rgbx}).value();
}

/// Each as 32 bits.
template <class... Numbers>
std::string words_of(Numbers... numbers) {
  std::string bytes;
  (append_number(bytes, static_cast<std::uint32_t>(numbers)), ...);
  return bytes;
}

inline std::string riff_chunk(const std::string& id, const std::string& data) {
  return id + words_of(data.size()) + data + std::string(data.size() % 2, '\0');
}

struct AviRecipe {
  enum class Index { none, relative, absolute, open_dml };

  /// An empty one is dropped. They run at 5 frames in 2 seconds.
  std::vector<std::string> frames;
  Index index = Index::relative;
  /// Those after it go into a second part, RIFF AVIX.
  std::size_t frames_in_first_part = SIZE_MAX;
  std::optional<std::size_t> claimed_frames;
  /// As the first stream, with a chunk before each frame.
  bool has_sound = false;

  std::string bytes() const {
    std::string super_index(32, '\0');
    const std::size_t first_count = std::min(frames_in_first_part, frames.size());
    const std::size_t header_bytes = headers(super_index).size();
    super_index.clear();

    std::string old_index;
    std::string first = movie(0, first_count, 12 + header_bytes, old_index, super_index);
    if (index != Index::none) first += riff_chunk("idx1", old_index);
    std::string second;
    if (first_count < frames.size()) {
      second = riff_chunk("RIFF", "AVIX" + movie(first_count, frames.size(), 24 + header_bytes + first.size(),
                                                 old_index, super_index));
    }
    super_index.resize(32);
    return riff_chunk("RIFF", "AVI " + headers(super_index) + first) + second;
  }

  std::string frame_id() const { return has_sound ? "01dc" : "00dc"; }

  std::string headers(const std::string& super_index) const {
    const std::size_t count = claimed_frames.value_or(frames.size());
    std::string video =
        riff_chunk("strh", "vidsMJPG" + words_of(0, 0, 0, 2, 5, 0, count, 0, 0, 0, 0, 0)) +
        riff_chunk("strf", words_of(40, 16, 16, 0x18'0001) + "MJPG" + words_of(0, 0, 0, 0, 0));
    if (index == Index::open_dml) {
      video += riff_chunk("indx", words_of(4, frames_in_first_part < frames.size() ? 2 : 1) + frame_id() +
                                      words_of(0, 0, 0) + super_index);
    }
    const std::string sound =
        riff_chunk("strh", "auds" + words_of(0, 0, 0, 0, 1, 8000, 0, 0, 0, 0, 1, 0, 0)) +
        riff_chunk("strf", words_of(0x1'0001, 8000, 8000, 0x8'0001));
    return riff_chunk("LIST", "hdrl" +
                                  riff_chunk("avih", words_of(400'000, 0, 0, 0, count, 0, has_sound ? 2 : 1,
                                                              0, 16, 16, 0, 0, 0, 0)) +
                                  (has_sound ? riff_chunk("LIST", "strl" + sound) : "") +
                                  riff_chunk("LIST", "strl" + video));
  }

  /// The list of frames `first` to before `end`, which will lie at `start` in the file.
  std::string movie(std::size_t first, std::size_t end, std::size_t start, std::string& old_index,
                    std::string& super_index) const {
    std::string list = "movi";
    std::string entries;
    const auto add = [&](const std::string& id, const std::string& data) {
      old_index += id + words_of(16, list.size() + (index == Index::absolute ? start + 8 : 0), data.size());
      list += riff_chunk(id, data);
    };
    for (std::size_t frame = first; frame < end; ++frame) {
      if (has_sound) add("00wb", "odd");
      entries += words_of(list.size() + 16, frames[frame].size());
      add(frame_id(), frames[frame]);
    }
    if (index == Index::open_dml) {
      const std::string part =
          riff_chunk("ix" + frame_id().substr(0, 2),
                     words_of(0x100'0002, end - first) + frame_id() + words_of(start, 0, 0) + entries);
      super_index += words_of(start + 8 + list.size(), 0, part.size(), end - first);
      list += part;
    }
    return riff_chunk("LIST", list);
  }
};

}  // namespace tracta::testing
