#include "viewer/dti/fibre_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/io/byte_source.hpp"
#include "mri/tract_io/fibre_copy.hpp"
#include "viewer/dti/download.hpp"
#include "viewer/dti/request_options.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

/// Of all files together.
constexpr std::size_t kHeldFibreBytes = std::size_t{768} << 20;
constexpr std::uint64_t kMaxUploadedBytes = std::uint64_t{16} << 30;
constexpr std::size_t kMaxUploads = 10'000;

mri::SelectionOptions lengths_in(const nlohmann::json& asked) {
  mri::SelectionOptions lengths;
  read_options(asked, mri::selection_option_table(), lengths);
  return lengths;
}

}  // namespace

FibreFiles::FibreFiles(const Scene& scene, const SceneSource& source, const SceneImages& images)
    : scene_(scene),
      source_(source),
      images_(images),
      map_(scene.maps().front().image),
      held_(kHeldFibreBytes) {
  for (const OfferedFibres& offered : source.fibres) {
    const std::size_t number = numbers_given_++;
    if (!offered.path.empty())
      files_.push_back({number, offered.path, absolute(offered.path), FileMarks({offered.path})});
  }
}

nlohmann::json FibreFiles::describe() const {
  nlohmann::json list = nlohmann::json::array();
  for (const OfferedFibres& offered : source_.fibres) {
    list.push_back({{"name", offered.name},
                    {"number", offered.path.empty() ? nlohmann::json() : nlohmann::json(list.size())},
                    {"is_shown", offered.is_shown},
                    {"is_named", offered.is_named},
                    {"status", offered.status},
                    {"figures", offered.figures}});
  }
  return list;
}

Reply FibreFiles::upload(const Request& request, const Execution& execution) const {
  const std::string name = query_value(request, "name");
  const std::string_view packing = lower_case(name).ends_with(".gz") ? ".gz" : "";
  const std::string unpacked = name.substr(0, name.size() - packing.size());
  const std::string format = known_format(unpacked.substr(unpacked.rfind('.') + 1));
  std::unique_lock lock(mutex_);
  if (uploaded_bytes_ > kMaxUploadedBytes || files_.size() >= source_.fibres.size() + kMaxUploads)
    throw Error("the viewer keeps no more opened files. Start it again, and give large ones with --tracts.");
  if (!uploads_) uploads_.emplace();
  const std::size_t number = numbers_given_++;
  const Path path = uploads_->path() / fmt::format("{}.{}{}", number, format, packing);
  lock.unlock();
  // After "./" a name cannot pass for an option.
  File file{number, path, "./" + name, FileMarks({})};
  try {
    Outputs outputs(false);
    OutputFile& output = outputs.create(path);
    request.read_body([&](std::string_view piece) { output.write(piece); });
    outputs.commit();
    held(file, execution);
  } catch (const std::exception& error) {
    std::error_code absent;
    remove(path, absent);
    // The user knows the file by another name.
    const std::string_view message = error.what();
    if (!message.starts_with(path.native())) throw;
    throw Error(fmt::format("This file{}", message.substr(path.native().size())));
  }
  lock.lock();
  uploaded_bytes_ += file_bytes(path);
  files_.push_back(std::move(file));
  return json_reply(number);
}

Reply FibreFiles::select(const nlohmann::json& asked, const Execution& execution) const {
  const File file = unchanged_file(asked);
  const Dissection dissection(parse_regions(asked, images_, execution), lengths_in(asked));
  KeptFibres kept(asked.contains("points") ? whole_member(asked, "points", 1, kMaxShownPoints)
                                           : kMaxShownPoints);
  const std::shared_ptr<const HeldFibres> in_memory = held(file, execution);
  const bool is_sample = !in_memory->sample.is_whole() && member(asked, "draft") == true;
  if (in_memory->sample.is_whole() || is_sample) {
    dissection.choose(*in_memory, kept, execution);
  } else {
    dissection.choose(fibres_of(file, execution), map_, kept, execution);
  }
  FibreMessage message;
  message.add(kept.drawn.fibres());
  return message.finish(kept.figures, {{"total", in_memory->total}, {"is_sample", is_sample}});
}

Reply FibreFiles::save(const nlohmann::json& asked, const Execution& execution) const {
  const std::unique_ptr<mri::FibreReader> reader = open(unchanged_file(asked), execution);
  const Dissection dissection(parse_regions(asked, images_, execution), lengths_in(asked));
  mri::FibreHeader header = reader->header();
  header.grid = header.grid.value_or(scene_.grid());
  return fibre_download(asked, header, execution, [&](mri::FibreWriter& writer) {
    Progress progress(execution, "Filtering", 0);
    mri::copy_file(*reader, writer, header.fields, &dissection.selection(), progress,
                   thread_count(execution));
  });
}

std::string FibreFiles::command(const nlohmann::json& asked, const Execution& execution) const {
  const File file = unchanged_file(asked);
  const RequestRegions regions = parse_regions(asked, images_, execution);
  const mri::SelectionOptions lengths = lengths_in(asked);
  // It refuses what the command would.
  const Dissection dissection(regions, lengths);
  std::string words = "tracta tracts filter " + source_.shell_word(file.name);
  words += regions.options(source_.shell_word);
  if (asked.contains("min_length")) words += fmt::format(" --min-length {}", lengths.min_length);
  if (asked.contains("max_length")) words += fmt::format(" --max-length {}", lengths.max_length);

  const std::string format = known_format(text_member(asked, "format"));
  const mri::FibreHeader header = open(file, execution)->header();
  if (!header.states_axes && source_.vtk_space)
    words +=
        fmt::format(" --vtk-space {}", mri::kVtkSpaceNames.at(static_cast<std::size_t>(*source_.vtk_space)));
  const bool wants_grid = format == "trk" || format == "trx" || !header.states_axes;
  if (wants_grid && !header.grid && !source_.reference.empty())
    words += " --reference=" + source_.shell_word(absolute(source_.reference).string());
  return fmt::format("{} -o {}.{}", words, output_stem(asked), format);
}

FibreFiles::File FibreFiles::unchanged_file(const nlohmann::json& asked) const {
  const std::size_t number = whole_member(asked, "file", 0, UINT32_MAX);
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(files_, number, &File::number);
  if (found == files_.end()) throw UsageError("file is not the number of a fibre file.");
  found->marks.refuse_changes();
  return *found;
}

std::unique_ptr<mri::FibreReader> FibreFiles::open(const File& file, const Execution& execution) const {
  return mri::open_fibres(file.path, execution, {source_.vtk_space, scene_.grid()});
}

FibreSource FibreFiles::fibres_of(const File& file, const Execution& execution) const {
  return [reader = std::shared_ptr(open(file, execution))](FibreBatch& batch) { return reader->read(batch); };
}

std::shared_ptr<const HeldFibres> FibreFiles::held(const File& file, const Execution& execution) const {
  return held_.get(file.number, [&] {
    // A .trx may be a folder.
    std::error_code sizeless;
    const std::uintmax_t bytes = file_size(file.path, sizeless);
    return HeldFibres(fibres_of(file, execution), sizeless ? 0 : bytes / sizeof(Point), map_, execution);
  });
}

}  // namespace tracta::viewer
