#include "viewer/dti/fibre_message.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

static_assert(std::endian::native == std::endian::little);

using FibreList = std::vector<std::span<const Point>>;

struct BlockHeader {
  std::uint32_t fibres;
  std::uint32_t points;
  Point origin;
  float unit;
};

constexpr float kMostUnits = std::numeric_limits<std::uint16_t>::max();
/// A block's points share one scale, so a stray point far away coarsens only so many fibres.
constexpr std::size_t kBlockFibres = 1024;

std::size_t padded(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

template <class Value>
char* put(char* at, const Value& value) {
  std::memcpy(at, &value, sizeof value);
  return at + sizeof value;
}

BlockHeader header_of(const FibreList& fibres) {
  Point low = fibres.front().front();
  Point high = low;
  std::size_t points = 0;
  for (const std::span<const Point> fibre : fibres) {
    points += fibre.size();
    for (const auto [x, y, z] : fibre) {
      low = {std::min(low.x, x), std::min(low.y, y), std::min(low.z, z)};
      high = {std::max(high.x, x), std::max(high.y, y), std::max(high.z, z)};
    }
  }
  const double side =
      std::max({double{high.x} - low.x, double{high.y} - low.y, double{high.z} - low.z, 1e-20});
  return {static_cast<std::uint32_t>(fibres.size()), static_cast<std::uint32_t>(points), low,
          static_cast<float>(side / kMostUnits)};
}

std::string encode_block(const FibreList& fibres) {
  const BlockHeader header = header_of(fibres);
  std::string block(padded(sizeof header + 4 * fibres.size() + std::size_t{6} * header.points), '\0');
  char* at = put(block.data(), header);
  for (const std::span<const Point> fibre : fibres) at = put(at, static_cast<std::uint32_t>(fibre.size()));
  const Point origin = header.origin;
  const auto units = [per_mm = 1 / header.unit](float mm) {
    return static_cast<std::uint16_t>(std::min(mm * per_mm + 0.5F, kMostUnits));
  };
  for (const std::span<const Point> fibre : fibres) {
    for (const auto [x, y, z] : fibre) {
      at = put(put(put(at, units(x - origin.x)), units(y - origin.y)), units(z - origin.z));
    }
  }
  return block;
}

}  // namespace

void FibreFigures::add(const FibreBatch& batch, const mri::MapSampler& map) {
  for (std::size_t index = 0; index < batch.size(); ++index)
    lengths_mm.add(mri::fibre_length(batch.fibre(index), CpuBackend::simd));
  std::vector<float> samples(batch.points.size());
  map.sample(batch.points, samples.data(), CpuBackend::simd);
  values.add(mri::finite_moments(samples, CpuBackend::simd));
}

void FibreMessage::add(const FibreBatch& batch) {
  FibreList shown;
  for (std::size_t index = 0; index < batch.size() && !is_full_; ++index) {
    const std::span<const Point> fibre = batch.fibre(index);
    is_full_ = shown_points_ + fibre.size() > kMaxShownPoints;
    if (is_full_) break;
    ++shown_fibres_;
    shown_points_ += fibre.size();
    if (!fibre.empty()) shown.push_back(fibre);
    if (shown.size() == kBlockFibres) pieces_.push_back(encode_block(std::exchange(shown, {})));
  }
  if (!shown.empty()) pieces_.push_back(encode_block(shown));
}

Reply FibreMessage::finish(const FibreFigures& figures, nlohmann::json summary) {
  summary["fibres"] = figures.lengths_mm.count;
  summary["shown"] = shown_fibres_;
  summary["shown_points"] = shown_points_;
  // A mean of nothing is NaN, which is written as null.
  summary["mean_length_mm"] = figures.lengths_mm.mean();
  summary["mean_value"] = figures.values.mean();
  pieces_.front() = message_head(summary);
  return reply_with(kBinary, std::move(pieces_));
}

}  // namespace tracta::viewer
