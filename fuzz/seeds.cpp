#include <bzlib.h>
#include <fmt/core.h>
#include <nifti2.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/io/zip.hpp"
#include "fuzz/atlas.hpp"
#include "fuzz/capsule.hpp"
#include "fuzz/dna_index.hpp"
#include "fuzz/exam_targets.hpp"
#include "fuzz/pictures.hpp"
#include "fuzz/sequences.hpp"
#include "fuzz/targets.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::fuzz {
namespace {

using Seeds = std::vector<std::string>;

constexpr Grid kSeedGrid{{2, 2, 2}, {{{{-2, 0, 0}, {0, 2, 0.5}, {0, 0, 3}}}, {4, -5, 6}}};

template <class... Values>
std::string bytes_of(const Values&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

template <class... Files>
std::string several_files(const std::string& first, const Files&... others) {
  return (first + ... + (std::string(kNextFile) + others));
}

/// `window_bits` picks the wrapper, as for zlib's deflateInit2.
std::string deflated(std::string plain, int level = 9, int window_bits = 16 + MAX_WBITS,
                     gz_header* header = nullptr) {
  std::string packed(plain.size() + 200, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_in = static_cast<uInt>(plain.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, level, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  if (header != nullptr) deflateSetHeader(&stream, header);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

std::string bzipped(std::string plain) {
  std::string packed(plain.size() + 700, '\0');
  auto size = static_cast<unsigned>(packed.size());
  BZ2_bzBuffToBuffCompress(packed.data(), &size, plain.data(), static_cast<unsigned>(plain.size()), 1, 0, 0);
  return packed.substr(0, size);
}

/// What `write` puts in a file of this name, which it leaves in `folder`.
template <class Write>
std::string written(const testing::Scratch& folder, const std::string& name, Write write) {
  Outputs outputs(true);
  write(outputs.create(folder / name));
  outputs.commit();
  return folder.read(name);
}

std::string written_image(const std::string& name, std::size_t volumes,
                          mri::VolumeKind kind = mri::VolumeKind::unspecified) {
  const mri::FloatImage image(kSeedGrid, volumes);
  std::iota(image.values.begin(), image.values.end(), 1.0F);
  return written({}, name, [&](OutputFile& file) { mri::write_image(file, image.image, {}, kind); });
}

std::string written_fibres(const std::string& name, const testing::Scratch& folder = {}) {
  const mri::FibreHeader header{
      .grid = kSeedGrid,
      .fields = {{"fa"}, {"ends", 2, SampleType::int16, false}, {"left", 1, SampleType::uint8, false, true}},
      .properties = {{"step_size", "1"}}};
  const FibreBatch batch{{{0, 0, 0}, {1, 2, 3}, {2, 3, 4}, {-1, 5, 0}, {-2, 5, 1}}, {0, 3, 5}};
  const Execution execution;
  return written(folder, name, [&](OutputFile& file) {
    const std::unique_ptr<mri::FibreWriter> writer = mri::make_fibre_writer(file, header, execution);
    writer->write(batch, {{0.1, 0.2, 0.3, 0.4, 0.5}, {1, 2, 3, 4}, {0, 1}});
    writer->finish();
  });
}

Seeds nifti_seeds() {
  const nifti_2_header second{.sizeof_hdr = sizeof second,
                              .magic = {'n', '+', '2', 0, '\r', '\n', '\032', '\n'},
                              .datatype = 4,
                              .bitpix = 16,
                              .dim = {3, 2, 2, 1, 1, 1, 1, 1},
                              .pixdim = {-1, 2, 2, 3},
                              .vox_offset = sizeof second + 4,
                              .scl_slope = 2,
                              .qform_code = 1,
                              .quatern_b = 0.1};
  return {written_image("a.nii", 1),
          written_image("a.nii", 3),
          written_image("a.nii", 6),
          written_image("a.nii", 6, mri::VolumeKind::lower_triangle),
          written_image("a.nii.gz", 1),
          bytes_of(second, std::int32_t{0}, std::array<std::int16_t, 4>{1, 2, 3, 4})};
}

Seeds nrrd_seeds() {
  const std::string scan =
      "NRRD0005\n# a comment\ntype: short\ndimension: 4\nspace: left-posterior-superior\nsizes: 1 2 4 1\n"
      "space directions: (2,0,0) (0,2,0) none (0,0,3)\nkinds: space space list space\nspace origin: (1,2,3)\n"
      "space units: \"mm\" \"cm\" \"um\"\nmeasurement frame: (0,1,0) (-1,0,0) (0,0,1)\nendian: big\n"
      "modality:=DWMRI\nDWMRI_b-value:=1000\n";
  const std::string vectors =
      "DWMRI_gradient_0000:=0 0 0\nDWMRI_NEX_0000:=2\nDWMRI_gradient_0002:=1 0 0\nDWMRI_gradient_0003:=0 0.5 "
      "0.5\n";
  const std::string matrices =
      "DWMRI_B-matrix_0000:=0 0 0 0 0 0\nDWMRI_B-matrix_0001:=1 1 0 1 0 0\nDWMRI_NEX_0001:=3\n";
  const std::string tensor =
      "NRRD0005\r\ntype: double\r\ndimension: 2\r\nsizes: 7 1\r\nkinds: 3D-masked-symmetric-matrix domain\r\n"
      "encoding: ascii\r\n\r\n1 1e-3 0 0 2e-3 0 3e-3";
  const std::string plain = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 2\nspacings: 1 2 nan\n";
  return {scan + vectors + "encoding: raw\n\n0123456789abcdef",
          scan + matrices + "encoding: ascii\n\n1 2 3 4\n-5,6 7 8\n",
          scan + vectors + "encoding: hex\n\n0001 0002 0003 0004\n00050006000700ff",
          plain + "encoding: gzip\nbyte skip: -1\n\n" + deflated("junk1234"),
          plain + "encoding: bzip2\nline skip: 1\nbyte skip: 2\n\ntitle\n" + bzipped("..1234"),
          several_files(plain + "encoding: raw\nbyte skip: -1\ndata file: 1\n", "junk1234"),
          several_files(plain + "encoding: raw\ndata file: LIST\n2\n1\n", "12", "34"),
          several_files(plain + "encoding: text\ndata file: %01d 2 1 -1\n", "1 2", "3 4"),
          tensor,
          written_image("a.nrrd", 3),
          written_image("a.nrrd", 6, mri::VolumeKind::upper_triangle)};
}

Seeds gzip_seeds() {
  const std::string text = "one two three two one, one two three two one";
  std::array<Bytef, 6> extra{'B', 'C', 2, 0, 1, 1};
  std::array<Bytef, 2> name{'a', 0};
  gz_header header{.extra = extra.data(),
                   .extra_len = extra.size(),
                   .name = name.data(),
                   .comment = name.data(),
                   .hcrc = 1};
  return {deflated(text), deflated(text, 0) + deflated("") + deflated(text),
          deflated(text, 6, 16 + MAX_WBITS, &header), deflated(written_image("a.nii", 6))};
}

Seeds gradient_seeds() {
  return {"# a table\n0 0 0 0\n1 0 0 1000\n0 1 0 1000\n0 0 1 1000\n.7 .7 0 1000\n.7 0 .7 1000\n0 .7 .7 1e3\n",
          "b,x,y,z\n0,0,0,0\n900,1,0,0\n900,0,1,0\n900,0,0,1\n900,0.6,0.8,0\n900,0.6,0,0.8\n900,0,0.6,0.8\n",
          several_files("0 1000 1000 1000 1000 1000 1000\n",
                        "-nan 1 0 0 0.6 0.6 0\n-nan 0 1 0 0.8 0 0.6\n-nan 0 0 1 0 0.8 0.8\n"),
          several_files("5\r\n800\r\n800\r\n800\r\n800\r\n800\r\n800\r\n",
                        "0;0;0\n1;0;0\n0;1;0\n0;0;1\n0,6;0,8;0\n0,6;0;0,8\n0;0,6;0,8\n")};
}

Seeds trx_folder_seeds() {
  const testing::Scratch folder;
  written_fibres("a.trx", folder);
  std::string members;
  for (const ArchiveMember& member : list_archive(folder / "a.trx")) {
    const std::string file = member.name + "\n" + member.open()->read_text(member.bytes);
    members = members.empty() ? file : several_files(members, file);
  }
  return {
      members,
      several_files(
          "header.json\n"
          R"({"NB_STREAMLINES":1,"NB_VERTICES":2,"DIMENSIONS":[1,2,3],"VOXEL_TO_RASMM":[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1]})",
          "positions.3.float16\n0123456789ab", "offsets.uint32\n" + bytes_of(0), "dpv/seen.bit\n\1\1",
          "dpg/a/b.float64\n01234567")};
}

Seeds vtk_seeds() {
  const std::string points = "ASCII\nDATASET POLYDATA\nPOINTS 3 double\n0 0 0 1 2 3 4 5 6\n";
  return {written_fibres("a.vtk"),
          "# vtk DataFile Version 3.0\nSPACE=LPS\n" + points +
              "VERTICES 1 2\n1 0\nLINES 1 4\n3 2 0 1\nCELL_DATA 2\nCOLOR_SCALARS tint 2\n0 1 0.5 "
              "0.5\nPOINT_DATA 3\n"
              "SCALARS f%20a float 1\nLOOKUP_TABLE default\n1 2 3\nVECTORS v int\n1 2 3 4 5 6 7 8 9\n"
              "TEXTURE_COORDINATES t 1 short\n1 2 3\nLOOKUP_TABLE t 1\n0 0 0 1\n",
          "# vtk DataFile Version 5.1\ntitle\n" + points +
              "METADATA\nCOMPONENT_NAMES\nx\n\nz\nINFORMATION 0\n\nFIELD f 2\nSPACE 1 1 string\nRAS\nflags 1 "
              "2 bit\n0 1\n"
              "LINES 3 3\nOFFSETS vtktypeint64\n0 2 3\nCONNECTIVITY vtktypeint64\n0 1 2\n"};
}

Seeds vtp_seeds() {
  const auto file = [](std::string_view root, std::string_view points, std::string_view appended) {
    return fmt::format(
        R"(<VTKFile type="PolyData" {}><PolyData><FieldData><Array type="String" Name="SPACE" format="ascii">76 80 83 0</Array></FieldData>)"
        R"(<Piece NumberOfPoints="2" NumberOfLines="1" NumberOfVerts="0"><Points><DataArray NumberOfComponents="3" {}</DataArray></Points>)"
        R"(<CellData><DataArray type="Int8" Name="c" format="ascii">7</DataArray></CellData>)"
        R"(<Lines><DataArray type="Int32" Name="connectivity" format="ascii">1 0</DataArray>)"
        R"(<DataArray type="Int64" Name="offsets" format="ascii">2</DataArray></Lines></Piece></PolyData>{}</VTKFile>)",
        root, points, appended);
  };
  const std::string block = deflated("123456", 0, MAX_WBITS);
  return {written_fibres("a.vtp"), file("", R"(type="Float64" format="ascii">0 0 0 1 2 3)", ""),
          file(R"(byte_order="BigEndian")", R"(type="UInt8" format="binary">AAAABg==AQIDBAUG)", ""),
          file(R"(compressor="vtkZLibDataCompressor" header_type="UInt32")",
               R"(type="UInt8" format="appended" offset="0">)",
               "<AppendedData encoding=\"raw\">_" + bytes_of(1, 32, 6, static_cast<int>(block.size())) +
                   block + "</AppendedData>")};
}

Seeds mif_seeds() {
  const std::string start = "mrtrix image\ndim: 2,1,3,2\nvox: 2,2.5,3,nan\n";
  const std::string place = "transform: 0,1,0,4\ntransform: -1,0,0,5\ntransform: 0,0,1,6\n";
  const std::string tables =
      "dw_scheme: 0,0,0,0\ndw_scheme: 0,0.6,0.8,1000\npe_scheme: 0,-1,0,0.05\npe_scheme: 1,0,0,0.04\n";
  const std::string keys =
      "PhaseEncodingDirection: j-\nTotalReadoutTime: 0.05\nSliceEncodingDirection: i\nSliceTiming: 0,1.5\n";
  const auto attached = [](std::string header, std::size_t bytes) {
    header += "file: . 400\nEND\n";
    header.resize(400, '\0');
    return header + std::string(bytes, 'U');
  };
  return {written_image("a.mif", 6), written_image("a.mif.gz", 3),
          attached(start + "layout: -2,+3,-1,-0\ndatatype: Int16BE\nscaling: -1,0.5\n" + place + tables, 24),
          deflated(attached(start + "layout: +1,-0,+2,+3\ndatatype: Bit\n" + keys, 2)),
          several_files(
              start + "layout: 0,1,3,2\r\ndatatype: uint8 # a comment\r\nfile: 1 2\nfile: 2 2\n" + place,
              "..abcdef", "..ghijkl")};
}

}  // namespace

Seeds seeds_for(std::string_view target) {
  if (target == "nifti") return nifti_seeds();
  if (target == "nrrd") return nrrd_seeds();
  if (target == "mif") return mif_seeds();
  if (target == "sidecar") {
    return {R"({"PhaseEncodingDirection": "j-", "TotalReadoutTime": 0.05, "SliceEncodingDirection": "i-",
                "SliceTiming": [0, 1.5], "ImageType": ["ORIGINAL", "M"], "Other": {"a": [null]}})",
            R"({"PhaseEncodingAxis": "k", "EstimatedEffectiveEchoSpacing": "2e-4", "ReconMatrixPE": 128,
                "AcquisitionMatrixPE": 96, "PercentPhaseFOV": 75, "Interpolation2D": false})"};
  }
  if (target == "gzip") return gzip_seeds();
  if (target == "bzip2") return {bzipped("one two one two"), bzipped("one") + bzipped("two")};
  if (target == "sequences") return sequence_seeds();
  if (target == "dna_index") return dna_index_seeds();
  if (target == "fib") return fib_seeds();
  if (target == "tt") return tt_seeds();
  if (target == "frame_table") return frame_table_seeds();
  if (target == "exam_json") return exam_json_seeds();
  if (target == "text_table") {
    return {"\uFEFFCohort, 2026\r\nID;note\r\n1;\"two\r\n\"\"lines\"\"\"\r\n;\r\n# 2;out\r\nID;note\r\n3\r\n",
            "| id | x |\n|---|---|\n| a | 1 # left\n", "# columns = id,x\ra,#N/A\r",
            "id (mm)\tx\n1\u00A0\"a b\"\n"};
  }
  if (target == "numbers") {
    return {"1 2 3\n-4.5\t6e1 +7 # a comment\n\n",
            "\uFEFFSeeds\r\n\"z\",\"y\",\"x\"\r\n\"1\",\"2\",\"3\"\r\n,,\r\n", "x;y;z\r1,5;2;3\r",
            "[(1, 2, 3),\n (4, 5, 6)]", "# CoordinateSystem = LPS\nl (mm),p,s\n1,2,3\n"};
  }
  if (target == "response")
    return {"# Shells: 0,1000\n900 0 0\n400 -150 30\n", "400,-150,30\r\n", "900\n400\n"};
  if (target == "weights") return {"# a comment\n1 0.5 2e-3\n", "weight\r\n1,5\r\n0\r\n", "0.5,1.5,2\n"};
  if (target == "capsule_model") return capsule_model_seeds();
  if (target == "svm_text") return svm_text_seeds();
  if (target == "manifest") return manifest_seeds();
  if (target == "picture") return picture_seeds();
  if (target == "avi") return avi_seeds();
  if (target == "timestamps") return timestamp_seeds();
  if (target == "gradients") return gradient_seeds();
  if (target == "region")
    return {"1,-2,3.5,4", "box:0,0,0,1e1,2,3", "plane:x=0", "Sphere:(1, 2, 3, 4)", "labels.nii:17"};
  if (target == "labels") {
    return {
        "# colours\n0 Unknown 0 0 0 0\n17 Left-Hippocampus 220 216 20 0\n",
        "index\tname\n1\tleft side\n2\tright side\n",
        "1 255 0 0 1 1 1 \"Label 1\"\n",
        "0 ??? Unknown 0 0 0 0\n1 L.A a 1 2 3 255\n1 L.A a-proper 1 2 3 255\n",
        R"(<atlas><header><type>Probabilistic</type></header><data><label index="0">A</label></data></atlas>)",
        "Regions\r\nname,id\r\n\"a, \"\"b\"\"\",3\r\n"};
  }
  if (target == "tck") {
    const std::string header = "mrtrix tracks\ndatatype: Float64LE\ncount: 1\nfile: . 60\nEND\n";
    return {written_fibres("a.tck"),
            header + std::string(60 - header.size(), '\0') + bytes_of(1.0, 2.0, 3.0) +
                bytes_of(std::nan(""), std::nan(""), std::nan("")) + bytes_of(HUGE_VAL, HUGE_VAL, HUGE_VAL)};
  }
  if (target == "trx_folder") return trx_folder_seeds();
  if (target == "vtk") return vtk_seeds();
  if (target == "vtp") return vtp_seeds();
  if (target == "dat") return {written_fibres("a.dat"), "# x y z\r\n1,2,3\r\n4,5,6\r\n\r\n\r\n7,8,9"};
  return {written_fibres("a." + std::string(target))};
}

}  // namespace tracta::fuzz
