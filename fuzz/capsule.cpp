#include "fuzz/capsule.hpp"

#include <zlib.h>

#include <stdexcept>

#include "base/io/byte_order.hpp"
#include "capsule/io/capsule_model.hpp"
#include "capsule/io/manifest.hpp"
#include "capsule/io/svm_text.hpp"

namespace tracta::fuzz {

/// The input is a file without its checksum, which the search could never find.
void fuzz_capsule_model(std::string_view input, const testing::Scratch& folder) {
  std::string bytes(input);
  append_number(bytes, static_cast<std::uint32_t>(
                           crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())));
  const std::string again =
      capsule::encode_capsule_model(capsule::read_capsule_model(folder.write("in.model", bytes), {}).model);
  // It is shorter by any additions that were skipped.
  if (again.size() >= bytes.size() && again != bytes)
    throw std::logic_error("broken promise: a model is written as it was read");
}

void fuzz_svm_text(std::string_view input, const testing::Scratch& folder) {
  const Path path = folder.write("in.svm", input);
  const CapsuleModel model = capsule::import_capsule_model({path, path, path, path}, FeatureScale::unit, {});
  try {
    capsule::read_capsule_model(folder.write("out.model", capsule::encode_capsule_model(model)), {});
  } catch (const Error& error) {
    throw std::logic_error(std::string("broken promise: an imported model can be saved and read: ") +
                           error.what());
  }
}

void fuzz_manifest(std::string_view input, const testing::Scratch& folder) {
  for (const capsule::LabelledVideo& video :
       capsule::read_manifest(folder.write("in.csv", input), {}).videos) {
    std::uint64_t end = 0;
    for (const capsule::LabelledRange& range : video.ranges) {
      if (range.frames.first < end || range.frames.end <= range.frames.first || range.zone == Zone::none)
        throw std::logic_error("broken promise: a video's ranges rise, and each has frames and a zone");
      end = range.frames.end;
    }
  }
}

std::vector<std::string> capsule_model_seeds() {
  CapsuleModel model{.scale = FeatureScale::raw};
  model.zones[1] = {SvmKernel::rbf, 0, 0.5, 0, 1, {2, -2}, {0, 2, 3}, {0, 255, 7}, {1, 15, 3}};
  model.zones[2] = {SvmKernel::polynomial, 3, 1, 1, -1, {1}, {0, 1}, {9}, {4}};
  std::string bytes = capsule::encode_capsule_model(model);
  bytes.resize(bytes.size() - sizeof(std::uint32_t));
  return {bytes};
}

std::vector<std::string> svm_text_seeds() {
  return {
      "svm_type c_svc\nkernel_type polynomial\ndegree 3\ngamma 1\ncoef0 1\nnr_class 2\ntotal_sv 2\nrho 0.5\n"
      "label -1 1\nprobA 1\nprobB 2\nnr_sv 1 1\nSV\n1 1:0.2 256:1 \n-1 3:0 7:0.4 \n",
      "\uFEFFSVM-light Version V6.02\r\n2 # kernel\r\n3 #\r\n0.5 #\r\n1 #\r\n1 #\r\nempty# -u\r\n256 #\r\n9 "
      "#\r\n3 #\r\n"
      "-0.25 # b\r\n1e-1 2:0.2 #one\r\n-0.1 5:1 6:0.6 #\r\n"};
}

std::vector<std::string> manifest_seeds() {
  return {"video,first_frame,last_frame,zone\na.avi,0,9,1\n./a.avi,10,19,stomach\n# note\nb,0,0,colon\n",
          "\uFEFFLabels\r\n\r\nZone;Video;First frame;Last frame;Patient;Note\r\n"
          "Small bowel;\"c\\d; \"\"e\"\".avi\";1.200;12 345,0;P1;\"two\r\nlines\"\r\n;;;;;\r\n"};
}

}  // namespace tracta::fuzz
