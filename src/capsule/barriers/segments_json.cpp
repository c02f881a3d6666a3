// segments.json. Scripts depend on its keys: add to them, but never change one.
#include <nlohmann/json.hpp>

#include "capsule/barriers/barriers.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::capsule {
namespace {

using SegmentsJson = nlohmann::ordered_json;

constexpr int kSegmentsVersion = 1;

template <class Number>
SegmentsJson value_or_null(const std::optional<Number>& value) {
  return value ? SegmentsJson(*value) : SegmentsJson();
}

SegmentsJson value_or_null(const std::optional<FrameRange>& range) {
  return range ? SegmentsJson::array({range->first, range->last}) : SegmentsJson();
}

std::uint64_t frame_number_in(const SegmentsJson& value) {
  // The library would turn a fraction or a negative number into some frame.
  return value.get_ref<const SegmentsJson::number_unsigned_t&>();
}

}  // namespace

std::optional<BarrierOptions> options_in_segments_json(std::string_view text) {
  try {
    const SegmentsJson json = SegmentsJson::parse(text);
    if (json.at("format_version") != kSegmentsVersion) return std::nullopt;
    BarrierOptions options;
    for (std::size_t cut = 0; cut < 3; ++cut) {
      const std::string zone(zone_key(zone_after(cut)));
      const SegmentsJson& range = json.at("search_range").at(zone);
      if (!range.is_null())
        options.ranges[cut] = {frame_number_in(range.at(0)), frame_number_in(range.at(1))};
      if (!json.at("corrected").at(zone).get<bool>()) continue;
      const SegmentsJson& frame = json.at("first_frame").at(zone);
      options.corrections[cut] = frame.is_null() ? Correction{} : Correction{frame_number_in(frame)};
    }
    return options;
  } catch (const SegmentsJson::exception&) {
    return std::nullopt;
  }
}

}  // namespace tracta::capsule

namespace tracta {

std::string segments_json(const Segments& segments) {
  capsule::SegmentsJson json{{"format_version", capsule::kSegmentsVersion},
                             {"frames", segments.frames},
                             {"unscored_frames", segments.unscored_frames},
                             {"disagreeing_frames", segments.disagreeing_frames},
                             {"colon_reached", segments.colon_reached()}};
  for (std::size_t cut = 0; cut < 3; ++cut) {
    const Barrier& barrier = segments.barriers[cut];
    const std::string zone(capsule::zone_key(capsule::zone_after(cut)));
    json["first_frame"][zone] = capsule::value_or_null(barrier.first_frame);
    json["first_time_s"][zone] = capsule::value_or_null(barrier.first_time_s);
    json["corrected"][zone] = segments.options.corrections[cut].has_value();
    json["automatic_first_frame"][zone] = capsule::value_or_null(barrier.automatic_first_frame);
    json["search_range"][zone] = capsule::value_or_null(segments.options.ranges[cut]);
    json["near_best_range"][zone] = capsule::value_or_null(barrier.near_best);
  }
  json["near_best_slack"] = segments.near_best_slack;
  for (const auto& [name, transit] :
       {std::pair("gastric", segments.gastric), std::pair("small_bowel", segments.small_bowel),
        std::pair("total", segments.total)}) {
    json["transit_time_s"][name] = capsule::value_or_null(transit.seconds);
    json["transit_frames"][name] = capsule::value_or_null(transit.frames);
    json["transit_is_lower_bound"][name] = transit.is_lower_bound;
  }
  return json.dump(2) + "\n";
}

}  // namespace tracta
