#include "mri/volume_io/fsl_atlas.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <memory>
#include <vector>

#include "base/io/text_table.hpp"

namespace tracta::mri {
namespace {

struct AtlasElements {
  struct Label {
    std::string index, name;
  };
  std::string type;
  std::vector<Label> labels;
  /// Takes the text of the element that is open.
  std::string* text = nullptr;

  static void on_start(void* elements, const char* name, const char** attributes) {
    auto& self = *static_cast<AtlasElements*>(elements);
    self.text = std::string_view(name) == "type" ? &self.type : nullptr;
    if (std::string_view(name) != "label") return;
    self.text = &self.labels.emplace_back().name;
    for (; *attributes != nullptr; attributes += 2) {
      if (std::string_view(*attributes) == "index") self.labels.back().index = attributes[1];
    }
  }
  static void on_end(void* elements, const char* /*name*/) {
    static_cast<AtlasElements*>(elements)->text = nullptr;
  }
  static void on_text(void* elements, const char* text, int size) {
    if (std::string* open = static_cast<AtlasElements*>(elements)->text) open->append(text, size);
  }
};

}  // namespace

std::map<std::int64_t, std::string> read_fsl_atlas(ByteReader& input) {
  const Path& path = input.path();
  const std::string_view xml = input.peek(kMaxHeaderBytes + 1);
  if (xml.size() > kMaxHeaderBytes)
    throw file_error(path, "it is over the limit of 16 MiB", "Keep only the labels that you use");
  AtlasElements atlas;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr),
                                                                            XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XML_SetUserData(parser.get(), &atlas);
  XML_SetElementHandler(parser.get(), AtlasElements::on_start, AtlasElements::on_end);
  XML_SetCharacterDataHandler(parser.get(), AtlasElements::on_text);
  if (XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) != XML_STATUS_OK) {
    throw damaged_file_error(
        path, fmt::format("line {} of its XML is damaged: {}", XML_GetCurrentLineNumber(parser.get()),
                          XML_ErrorString(XML_GetErrorCode(parser.get()))));
  }

  // Some of FSL's own atlases spell it so.
  const std::string type = lower_case(trimmed(atlas.type));
  const bool counts_volumes = type == "probabilistic" || type == "probabalistic";
  if (atlas.labels.empty() || (type != "label" && !counts_volumes)) {
    throw file_error(path, "it is XML, but not an FSL atlas of the type Label or Probabilistic",
                     "Give a table with a number and a name on each line");
  }
  std::map<std::int64_t, std::string> names;
  for (const auto& [index, name] : atlas.labels) {
    const std::optional<std::int64_t> number = whole_number(trimmed(index));
    // Volumes count from 0, but in the summary image 0 is the background.
    if (!number || trimmed(name).empty() ||
        !names.emplace(*number + (counts_volumes ? 1 : 0), trimmed(name)).second) {
      throw file_error(path,
                       fmt::format("its label {} with the index {} is incomplete or comes twice",
                                   excerpt(name), excerpt(index)),
                       "Give each label a name and an index of its own");
    }
  }
  return names;
}

}  // namespace tracta::mri
