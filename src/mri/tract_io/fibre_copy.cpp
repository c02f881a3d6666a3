#include "mri/tract_io/fibre_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/core/text.hpp"
#include "base/core/threads.hpp"

namespace tracta::mri {
namespace {

using FieldKey = std::tuple<std::string, std::size_t, bool, bool>;

FieldKey field_key(const FibreField& field) {
  return {field.name, field.width, field.on_points, field.is_group};
}

/// For each wanted field, its place among the offered ones. Namesakes are paired in order.
std::vector<std::optional<std::size_t>> match_fields(std::span<const FibreField> wanted,
                                                     std::span<const FibreField> offered) {
  std::multimap<FieldKey, std::size_t> unclaimed;
  for (std::size_t i = 0; i < offered.size(); ++i) unclaimed.emplace(field_key(offered[i]), i);
  std::vector<std::optional<std::size_t>> places;
  for (const FibreField& field : wanted) {
    const auto found = unclaimed.lower_bound(field_key(field));
    const bool is_offered = found != unclaimed.end() && found->first == field_key(field);
    places.push_back(is_offered ? std::optional(found->second) : std::nullopt);
    if (is_offered) unclaimed.erase(found);
  }
  return places;
}

/// A batch on its way from a reader to the writer.
struct CopyBatch {
  FibreBatch batch;
  FieldValues read_values;
  /// In the order of the output's fields.
  FieldValues values;
  std::size_t fibres_read = 0;
};

/// Closes up the fibres that are kept, and their data.
void drop_unselected(CopyBatch& copy_batch, std::span<const FibreField> fields,
                     const FibreSelection& selection) {
  FibreBatch& batch = copy_batch.batch;
  const auto move_rows = [](auto& rows, std::size_t width, std::size_t from, std::size_t count,
                            std::size_t to) {
    if (from != to) std::copy_n(rows.data() + from * width, count * width, rows.data() + to * width);
  };
  std::size_t fibres = 0;
  std::size_t points = 0;
  for (std::size_t i = 0, first = 0; i < batch.size(); ++i) {
    const std::size_t count = batch.offsets[i + 1] - first;
    if (selection.keeps({batch.points.data() + first, count})) {
      move_rows(batch.points, 1, first, count, points);
      for (std::size_t field = 0; field < fields.size(); ++field) {
        if (fields[field].on_points) {
          move_rows(copy_batch.values[field], fields[field].width, first, count, points);
        } else {
          move_rows(copy_batch.values[field], fields[field].width, i, 1, fibres);
        }
      }
      if (!batch.weights.empty()) batch.weights[fibres] = batch.weights[i];
      points += count;
      batch.offsets[++fibres] = points;
    }
    first += count;
  }
  batch.points.resize(points);
  batch.offsets.resize(fibres + 1);
  if (!batch.weights.empty()) batch.weights.resize(fibres);
  for (std::size_t field = 0; field < fields.size(); ++field) {
    copy_batch.values[field].resize(fields[field].width * (fields[field].on_points ? points : fibres));
  }
}

}  // namespace

void merge_header(FibreHeader& merged, const FibreHeader& next, const Execution& execution) {
  if (!merged.grid) merged.grid = next.grid;
  if (next.count == 0) return;
  if (merged.count == 0) {
    merged = {.grid = merged.grid, .fields = next.fields, .properties = next.properties};
    return;
  }
  const std::set shared(next.properties.begin(), next.properties.end());
  std::erase_if(merged.properties, [&](const auto& property) { return !shared.contains(property); });
  std::vector<FibreField> kept;
  const auto keep_if_group = [&](const FibreField& field) {
    if (field.is_group) return kept.push_back(field);
    warn(execution,
         fmt::format("the data {} are left out, since not every input holds them.", excerpt(field.name)));
  };
  const auto in_next = match_fields(merged.fields, next.fields);
  for (std::size_t i = 0; i < in_next.size(); ++i) {
    if (!in_next[i]) {
      keep_if_group(merged.fields[i]);
      continue;
    }
    kept.push_back(merged.fields[i]);
    if (kept.back().type != next.fields[*in_next[i]].type) kept.back().type = SampleType::float64;
  }
  const auto in_merged = match_fields(next.fields, merged.fields);
  for (std::size_t i = 0; i < in_merged.size(); ++i) {
    if (!in_merged[i]) keep_if_group(next.fields[i]);
  }
  merged.fields = std::move(kept);
}

void warn_of_unread(const Path& path, const FibreHeader& header, const Execution& execution) {
  if (header.unread.empty()) return;
  const std::size_t others = header.unread.size() - 1;
  warn(execution,
       fmt::format("{}: left out, as not being numbers on points or fibres: {}{}.", path.string(),
                   excerpt(header.unread[0]), others > 0 ? fmt::format(" and {} more", others) : ""));
}

std::uint64_t copy_file(FibreReader& reader, FibreWriter& writer, std::span<const FibreField> fields,
                        const FibreSelection* selection, Progress& progress, unsigned workers,
                        CarriedWeights* weights) {
  const auto places = match_fields(fields, reader.header().fields);
  std::vector<CopyBatch> copy_batches(pipeline_slots(workers));
  std::uint64_t fibres_read = 0;
  FieldValues* read_values = nullptr;
  FibreSource source = [&](FibreBatch& batch) { return reader.read(batch, read_values); };
  if (weights != nullptr) source = with_weights(source, &weights->given, weights->fibres);
  const auto read = [&](std::size_t slot) {
    if (!fields.empty()) read_values = &copy_batches[slot].read_values;
    return source(copy_batches[slot].batch);
  };
  const auto arrange = [&](std::size_t slot, unsigned /*worker*/) {
    CopyBatch& copy_batch = copy_batches[slot];
    copy_batch.fibres_read = copy_batch.batch.size();
    copy_batch.values.resize(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (places[i]) {
        copy_batch.values[i].swap(copy_batch.read_values[*places[i]]);
      } else {
        copy_batch.values[i].assign(fields[i].width * (fields[i].on_points ? copy_batch.batch.points.size()
                                                                           : copy_batch.batch.size()),
                                    0);
      }
    }
    if (selection != nullptr) drop_unselected(copy_batch, fields, *selection);
  };
  const auto write = [&](std::size_t slot) {
    writer.write(copy_batches[slot].batch, copy_batches[slot].values);
    if (weights != nullptr) {
      std::ranges::copy(copy_batches[slot].batch.weights, std::back_inserter(weights->kept));
      weights->kept_notes.note_lengths(copy_batches[slot].batch);
    }
    fibres_read += copy_batches[slot].fibres_read;
    progress.advance(copy_batches[slot].fibres_read);
    return true;
  };
  run_pipeline(workers, {read, arrange, write});
  return fibres_read;
}

}  // namespace tracta::mri
