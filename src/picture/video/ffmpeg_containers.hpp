// Part of the plug-in tracta-video.so: the damage in particular containers that FFmpeg passes over in
// silence.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "picture/video/ffmpeg_input.hpp"

namespace tracta::picture {

/// Whether the file ends before its own structure does. `container` is FFmpeg's name for it, and
/// its last packet ends at byte `packets_end`.
bool is_cut_short(const PositionedFile& file, std::string_view container, std::uint64_t packets_end);

/// FFmpeg numbers an AVI's packets as it meets them, so erased chunks shift the rest. The index knows better.
class AviSlots {
 public:
  /// Before any packet is read, since reading adds to FFmpeg's index.
  AviSlots(const PositionedFile& file, const AVStream& stream);

  /// Takes every packet in order, and sets its `dts` to its slot and its key flag to what can be trusted.
  void correct(AVPacket& packet);
  /// Up to the last that the index lists within the file.
  std::uint64_t listed_slots() const;
  bool lacks_claimed_slots(std::uint64_t slots) const;

  std::vector<std::size_t> packets_after_loss;
  /// The slot after the first loss that no index measures.
  std::optional<std::int64_t> uncounted_loss;

 private:
  bool do_chunks_lead_to(std::uint64_t chunk) const;

  const PositionedFile& file_;
  const AVStream& stream_;
  std::vector<AVIndexEntry> index_;
  std::size_t packets_ = 0;
  std::int64_t lost_slots_ = 0;
  std::uint64_t last_end_ = 0;
};

}  // namespace tracta::picture
