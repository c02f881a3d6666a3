#include "viewer/dti/download.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/scratch_folder.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

/// Refuses more fibres than a browser should be sent.
class BoundedWriter final : public mri::FibreWriter {
 public:
  explicit BoundedWriter(std::unique_ptr<mri::FibreWriter> writer) : writer_(std::move(writer)) {}
  void finish() override { writer_->finish(); }

 private:
  void append(const FibreBatch& batch, const mri::FieldValues& values) override {
    writer_->write(batch, values);
    if (writer_->points() * sizeof(Point) > kMaxTransferBytes)
      throw Error("these fibres are too many for a download. Write them with a command instead.");
  }

  std::unique_ptr<mri::FibreWriter> writer_;
};

}  // namespace

std::string known_format(std::string_view name) {
  for (const std::string& suffix : mri::fibre_suffixes()) {
    if (suffix == lower_case(name)) return suffix;
  }
  throw UsageError(fmt::format("{} is not a fibre format. Use {}.", excerpt(name), mri::kFibreExtensions));
}

const std::string& output_stem(const nlohmann::json& asked) {
  const std::string& stem = text_member(asked, "stem");
  const auto is_plain = [](unsigned char byte) {
    return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
  };
  if (stem.empty() || !std::ranges::all_of(stem, is_plain))
    throw UsageError("stem takes letters, digits and _.");
  return stem;
}

Reply fibre_download(const nlohmann::json& asked, const mri::FibreHeader& header, const Execution& execution,
                     const std::function<void(mri::FibreWriter&)>& fill) {
  const std::string format = known_format(text_member(asked, "format"));
  const ScratchFolder folder;
  Outputs outputs(false);
  OutputFile& file = outputs.create(folder.path() / ("bundle." + format));
  BoundedWriter writer(mri::make_fibre_writer(file, header, execution));
  fill(writer);
  writer.finish();
  outputs.commit();
  // The mapping outlives the file's name.
  const std::shared_ptr<const std::byte> bytes = map_file(file.destination());
  return {kBinary, {{reinterpret_cast<const char*>(bytes.get()), file_bytes(file.destination())}}, bytes};
}

}  // namespace tracta::viewer
