#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "mri/tract_io/bundle_maps.hpp"
#include "mri/tract_io/fibre_copy.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/tracts/density.hpp"
#include "mri/tracts/profile.hpp"
#include "mri/tracts/statistics.hpp"
#include "mri/volume/samples.hpp"
#include "python/native/fibre_arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

/// A name, the type to store, whether it lies on points, whether it is a group, and a row a point or a fibre.
using GivenField = std::tuple<std::string, std::string, bool, bool, Packed<double, nb::ndim<2>>>;

/// Plain values, so that Python can pickle fibres.
using GivenGrid = std::tuple<std::array<std::size_t, 3>, AffineRows>;
using Properties = std::vector<std::pair<nb::bytes, nb::bytes>>;

/// The fibres, their grid, their file's properties and their data.
nb::tuple load_fibres(const Path& path, const std::optional<std::string>& vtk_space,
                      const std::optional<Volume>& reference, const Execution& settings) {
  FibreCollector fibres;
  mri::FieldValues all;
  const mri::FibreHeader header = result_of_job(settings, [&](const Execution& execution) {
    mri::FibrePlacement placement;
    if (reference) placement.grid = reference->header.image.grid;
    if (vtk_space)
      placement.vtk_space = choice_of<mri::VtkSpace>("vtk_space", *vtk_space, mri::kVtkSpaceNames);
    const auto reader = mri::open_fibres(path, execution, placement);
    mri::warn_if_shard(path, reader->header(), execution);
    mri::warn_of_unread(path, reader->header(), execution);
    all.resize(reader->header().fields.size());
    FibreBatch batch;
    for (mri::FieldValues values; reader->read(batch, &values); throw_if_cancelled(execution)) {
      fibres.add(batch);
      for (std::size_t i = 0; i < all.size(); ++i)
        all[i].insert(all[i].end(), values[i].begin(), values[i].end());
    }
    return reader->header();
  });
  nb::list fields;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const mri::FibreField& field = header.fields[i];
    fields.append(nb::make_tuple(python_text(field.name), python_text(mri::sample_type_name(field.type)),
                                 field.on_points, field.is_group, field.width,
                                 rows_from<double>(std::move(all[i]))));
  }
  std::optional<GivenGrid> grid;
  if (header.grid) grid = {header.grid->size, affine_rows(*header.grid)};
  return nb::make_tuple(fibres.release(), grid, properties_of(header), fields);
}

SampleType sample_type_named(const std::string& name) {
  for (int code = 0; code < static_cast<int>(SampleType::float64); ++code) {
    if (mri::sample_type_name(static_cast<SampleType>(code)) == name) return static_cast<SampleType>(code);
  }
  return SampleType::float64;
}

void save_fibres(const FibreArrays& fibres, const std::optional<GivenGrid>& grid,
                 const Properties& properties, const std::vector<GivenField>& fields, const Path& path,
                 bool force, const Execution& settings) {
  mri::check_fibre_extension(path);
  mri::FibreHeader header;
  if (grid) header.grid = Grid{std::get<0>(*grid), affine_of(std::get<1>(*grid))};
  for (const auto& [key, value] : properties)
    header.properties.emplace_back(std::string(key.c_str(), key.size()),
                                   std::string(value.c_str(), value.size()));
  for (const auto& [name, type, on_points, is_group, values] : fields)
    header.fields.push_back({name, values.shape(1), sample_type_named(type), on_points, is_group});
  Outputs outputs(force);
  run_job(settings, [&](const Execution& execution) {
    const auto writer = mri::make_fibre_writer(outputs.create(path), header, execution);
    mri::FieldValues values(fields.size());
    FibreBatch batch;
    for (const mri::FibreSource source = fibres.source(); source(batch); throw_if_cancelled(execution)) {
      for (std::size_t i = 0; i < fields.size(); ++i) {
        const mri::FibreField& field = header.fields[i];
        const double* const first = std::get<4>(fields[i]).data() +
                                    field.width * (field.on_points ? writer->points() : writer->fibres());
        values[i].assign(first, first + field.width * (field.on_points ? batch.points.size() : batch.size()));
      }
      writer->write(batch, values);
    }
    writer->finish();
  });
  outputs.commit();
}

/// One value for each fibre.
template <class Value, class Measure>
std::vector<Value> for_each_fibre(const FibreArrays& fibres, const Execution& execution,
                                  const Measure& measure) {
  constexpr std::size_t kChunk = 1024;
  std::vector<Value> values(fibres.size());
  parallel_for(thread_count(execution), (values.size() + kChunk - 1) / kChunk,
               [&](std::size_t chunk, unsigned) {
                 throw_if_cancelled(execution);
                 for (std::size_t i = chunk * kChunk; i < std::min(values.size(), (chunk + 1) * kChunk); ++i)
                   values[i] = measure(fibres.fibre(i));
               });
  return values;
}

NewArray fibre_lengths(const FibreArrays& fibres, const Execution& settings) {
  return rows_from<double>(result_of_job(settings, [&](const Execution& execution) {
    return for_each_fibre<double>(fibres, execution,
                                  [](auto fibre) { return mri::fibre_length(fibre, CpuBackend::simd); });
  }));
}

NewArray kept_fibres(const FibreArrays& fibres, const std::vector<GivenRegion>& include,
                     const std::vector<GivenRegion>& exclude, const OptionTexts& lengths,
                     const Execution& settings) {
  mri::SelectionOptions options = options_of(mri::selection_option_table(), lengths);
  return rows_from<std::uint8_t>(result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    options.include = mri::load_regions(sources_of(include), "--include", job);
    options.exclude = mri::load_regions(sources_of(exclude), "--exclude", job);
    const mri::FibreSelection selection(options, execution);
    auto kept =
        for_each_fibre<std::uint8_t>(fibres, execution, [&](auto fibre) { return selection.keeps(fibre); });
    mri::refuse_unplaced_image(job, selection.extent());
    selection.warn_of_outcome(kept.size(), static_cast<std::uint64_t>(std::ranges::count(kept, 1)),
                              execution);
    return kept;
  }));
}

std::vector<mri::MapSampler> samplers_of(const std::vector<Volume>& maps, mri::Job& job) {
  std::vector<mri::MapSampler> samplers;
  samplers.reserve(maps.size());
  for (const Volume& map : maps)
    samplers.emplace_back(mri::load_scalar_image(mri::note_image(map.header, job), job));
  return samplers;
}

/// Rows of n, mean and sd.
NewArray moments_array(std::span<const mri::WeightedMoments> all) {
  std::vector<Vec3> rows;
  for (const auto& one : all) rows.push_back({static_cast<double>(one.count), one.mean(), one.sd()});
  return rows_from<double>(std::move(rows));
}

nb::tuple bundle_statistics(const FibreArrays& fibres, const std::vector<Volume>& maps,
                            const mri::GivenWeights* weights, const Execution& settings) {
  const mri::BundleStatistics bundle = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    mri::BundleStatistics found = mri::measure_bundle(mri::matched_with_images(fibres.source(weights), job),
                                                      samplers_of(maps, job), execution);
    mri::warn_of_single_fibre(execution, "fibres", fibres.size());
    for (std::size_t map = 0; map < maps.size(); ++map)
      mri::warn_of_missing_samples(execution, "fibres", maps[map].header.path.native(), found.maps[map].count,
                                   found.points);
    return found;
  });
  return nb::make_tuple(bundle.lengths.mean(), bundle.lengths.weight, moments_array(bundle.maps));
}

nb::tuple bundle_profile(const FibreArrays& fibres, const std::vector<Volume>& maps, std::size_t nodes,
                         const mri::GivenWeights* weights, const Execution& settings) {
  const mri::BundleProfile profile = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    mri::BundleProfile found =
        mri::profile_bundle([&] { return mri::matched_with_images(fibres.source(weights), job); },
                            samplers_of(maps, job), nodes, execution);
    mri::warn_of_single_fibre(execution, "fibres", found.fibres);
    for (std::size_t map = 0; map < maps.size(); ++map) {
      std::uint64_t sampled = 0;
      for (const auto& node : found.maps[map]) sampled += node.count;
      mri::warn_of_missing_samples(execution, "fibres", maps[map].header.path.native(), sampled,
                                   found.fibres * nodes);
    }
    return found;
  });
  nb::list tables;
  for (const auto& map : profile.maps) tables.append(moments_array(map));
  return nb::make_tuple(profile.fibres, profile.axis, tables);
}

NewArray fibre_density(const FibreArrays& fibres, const Volume& reference, const mri::GivenWeights* weights,
                       const Execution& settings) {
  return array_of(result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    const Grid grid = mri::note_image(reference.header, job).image.grid;
    return mri::map_density(mri::matched_with_images(fibres.source(weights), job), grid, execution).image;
  }));
}

}  // namespace

void bind_tracts(nb::module_& module) {
  nb::class_<FibreArrays>(module, "Fibres")
      .def(nb::init<const Packed<float, nb::shape<-1, 3>>&, const Packed<std::int64_t, nb::ndim<1>>&>())
      .def("save", save_fibres)
      .def("lengths", fibre_lengths)
      .def("kept", kept_fibres)
      .def("statistics", bundle_statistics, nb::arg(), nb::arg().none(), nb::arg())
      .def("profile", bundle_profile, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("density", fibre_density, nb::arg(), nb::arg().none(), nb::arg());
  module.def("load_fibres", load_fibres);
  module.def("map_for_fibres",
             [](const Path& fibres, const Path& map) { return mri::map_for_fibres(fibres, map); });
}

}  // namespace tracta::python
