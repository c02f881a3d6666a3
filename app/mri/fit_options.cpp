#include "app/mri/fit_options.hpp"

#include "app/cli/option_parameters.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/dti/options.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

Parameter mask_parameter() {
  return {"--mask", "auto|none|FILE",
          "Where to work: auto finds the brain in a scan, or where a tensor is not zero", "auto"};
}

Parameter tensor_layout_parameter(std::string help, std::string default_value) {
  return {"--tensor-layout",
          "L",
          std::move(help),
          std::move(default_value),
          {mri::kTensorLayoutNames.begin(), mri::kTensorLayoutNames.end()}};
}

std::optional<mri::TensorLayout> given_tensor_layout(const Arguments& arguments) {
  if (!arguments.given("--tensor-layout")) return std::nullopt;
  return arguments.choice<mri::TensorLayout>("--tensor-layout");
}

}  // namespace

Parameter scan_parameter() {
  return {.name = "DWI",
          .help = "A diffusion scan: NIfTI, NRRD, .mif, or DICOM as a folder or an enhanced file",
          .required = true};
}

Parameters fit_parameters() { return Parameters{mask_parameter()} + parameters_of(mri::fit_option_table()); }

Parameters table_check_parameters() {
  return {
      {"--fix-gradients", "",
       "Mend a gradient table that is clearly flipped or swapped; this is the default"},
      {"--no-fix-gradients", "", "Take the gradient table as it is, and skip the check"},
  };
}

mri::TableCheck table_check(const Arguments& arguments) {
  const bool skips_check = arguments.given("--no-fix-gradients");
  if (skips_check && arguments.given("--fix-gradients"))
    throw UsageError("give either --fix-gradients or --no-fix-gradients, not both.");
  return skips_check ? mri::TableCheck::skip : mri::TableCheck::mend;
}

mri::FitSettings fit_settings(const Arguments& arguments) {
  return {options_of(mri::fit_option_table(), arguments), {arguments.text("--mask")}, table_check(arguments)};
}

mri::Scan load_scan(const Arguments& arguments, const mri::FitSettings& settings, mri::Job& job) {
  return mri::load_scan(load_scan_header(arguments, "DWI", job), gradient_source(arguments),
                        settings.options.max_b, job);
}

Parameters map_parameters() {
  return {
      {"--maps", "LIST", "The maps to write; there are also trace,l1,l2,l3,v2,v3,cl,cp,cs,mode,residual",
       std::string(mri::kDefaultMaps)},
      {"--format", "F", "The maps' format", mri::image_suffixes().front(), mri::image_suffixes()},
      tensor_layout_parameter("The order and axes of a NIfTI tensor", "mrtrix"),
  };
}

mri::MapChoice map_choice(const Arguments& arguments) { return {arguments.text("--maps"), "--maps"}; }

mri::MapFormat map_format(const Arguments& arguments) {
  return {lower_case(arguments.text("--format")), given_tensor_layout(arguments)};
}

Parameters tensor_input_parameters() {
  return fit_parameters() +
         Parameters{
             tensor_layout_parameter("The order and axes of a tensor image that does not name them", "")} +
         gradient_parameters() + table_check_parameters();
}

mri::TensorInput load_tensor_input(Session& session, const mri::ImageHeader& header, mri::Job& job) {
  const Arguments& arguments = session.arguments();
  mri::TensorInput input = mri::load_or_fit_tensors(header, given_tensor_layout(arguments),
                                                    gradient_source(arguments), fit_settings(arguments), job);
  tell(session, input.summary);
  return input;
}

}  // namespace tracta::app
