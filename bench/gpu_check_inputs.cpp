// gpu-check-inputs full|small
// Writes the inputs of the whole commands that gpu-check times into the current folder. It stands alone,
// since the bundle's host may have no Python, and a second copy of the library would be large.
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace {

using Vector = std::array<double, 3>;

std::ofstream new_file(const std::string& name) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(name, std::ios::binary);
  return file;
}

struct Tissue {
  double s0 = 0;
  /// Zero where diffusion is isotropic.
  Vector fibre{};
};

/// An ellipsoid in a cube of 216 mm, with helices on nested cylinders. Their axis is oblique and there are
/// gaps between them, so that the gradient check finds the table clearly right, as it does in a brain.
std::vector<Tissue> head_of(int side) {
  constexpr Vector kAxis{2.0 / 7, 3.0 / 7, 6.0 / 7};
  const double voxel_mm = 216.0 / side;
  const auto position_mm = [&](int index) { return voxel_mm * (index % side + 0.5) - 108; };
  std::vector<Tissue> head(side * side * side);
  for (int voxel = 0; voxel < side * side * side; ++voxel) {
    const double x = position_mm(voxel);
    const double y = position_mm(voxel / side);
    const double z = position_mm(voxel / side / side);
    if (std::hypot(x / 70, y / 85, z / 60) > 1) continue;
    head[voxel].s0 = 1000;
    const Vector around{kAxis[1] * z - kAxis[2] * y, kAxis[2] * x - kAxis[0] * z,
                        kAxis[0] * y - kAxis[1] * x};
    const double radius = std::hypot(around[0], around[1], around[2]);
    if (std::fmod(radius / voxel_mm, 5) < 2) continue;
    for (std::size_t i = 0; i < 3; ++i) head[voxel].fibre[i] = 0.8 * around[i] / radius + 0.6 * kAxis[i];
  }
  return head;
}

/// One volume at b=0 and 64 at 1000, with their table in world axes.
void write_scan(int side, std::mt19937_64& random) {
  constexpr int kVolumes = 65;
  const double voxel_mm = 216.0 / side;
  std::ofstream scan = new_file("dwi.nrrd");
  scan << "NRRD0005\ntype: short\ndimension: 4\nspace: right-anterior-superior\nsizes: " << side << ' '
       << side << ' ' << side << ' ' << kVolumes << "\nspace directions: (" << voxel_mm << ",0,0) (0,"
       << voxel_mm << ",0) (0,0," << voxel_mm
       << ") none\nkinds: space space space list\nendian: little\nencoding: raw\n"
       << "space origin: (0,0,0)\n\n";
  std::ofstream table = new_file("grad.b");
  const std::vector<Tissue> head = head_of(side);
  std::vector<std::int16_t> samples(head.size());
  for (int volume = 0; volume < kVolumes; ++volume) {
    const double b = volume == 0 ? 0 : 1000;
    const double height = (volume + 0.5) / kVolumes;
    const double ring = std::sqrt(1 - height * height);
    const Vector gradient{ring * std::cos(2.4 * volume), ring * std::sin(2.4 * volume), height};
    table << gradient[0] << ' ' << gradient[1] << ' ' << gradient[2] << ' ' << b << '\n';
    for (std::size_t voxel = 0; voxel < head.size(); ++voxel) {
      const auto& [s0, fibre] = head[voxel];
      const double along = fibre[0] * gradient[0] + fibre[1] * gradient[1] + fibre[2] * gradient[2];
      const double signal = s0 == 0 ? 0 : s0 * std::exp(-b * (0.4e-3 + 1.2e-3 * along * along));
      samples[voxel] = static_cast<std::int16_t>(signal + static_cast<double>(random() % 64));
    }
    scan.write(reinterpret_cast<const char*>(samples.data()), std::ssize(samples) * 2);
  }
}

/// Of noise.
void write_picture(const std::string& name, int side, std::mt19937_64& random) {
  std::vector<std::uint64_t> words(3 * side * side / 8 + 1);
  for (std::uint64_t& word : words) word = random();
  (new_file(name) << "P6 " << side << ' ' << side << " 255\n")
      .write(reinterpret_cast<const char*>(words.data()), 3 * side * side);
}

/// Sixteen pictures, over and over.
void write_frames(int frames, std::mt19937_64& random) {
  std::filesystem::create_directory("frames");
  const auto name = [](int frame) { return "frames/" + std::to_string(100'000 + frame) + ".ppm"; };
  for (int frame = 0; frame < frames; ++frame) {
    if (frame < 16) {
      write_picture(name(frame), 256, random);
    } else {
      std::filesystem::create_hard_link(name(frame % 16), name(frame));
    }
  }
}

std::string random_bases(std::size_t count, std::mt19937_64& random) {
  std::string bases(count, 'A');
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < count; ++at) {
    bits = at % 32 == 0 ? random() : bits >> 2;
    bases[at] = "ACGT"[bits % 4];
  }
  return bases;
}

/// Every second read is from the genome.
void write_reads(const std::string& name, int count, std::size_t length, const std::string& genome,
                 std::mt19937_64& random) {
  std::ofstream file = new_file(name);
  const std::string qualities(length, 'I');
  for (int read = 0; read < count; ++read) {
    const std::string bases = read % 2 == 0 ? genome.substr(random() % (genome.size() - length), length)
                                            : random_bases(length, random);
    file << "@r" << read << '\n' << bases << "\n+\n" << qualities << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view size = argc == 2 ? argv[1] : "";
  if (size != "full" && size != "small") {
    std::cerr << "Usage: gpu-check-inputs full|small\n";
    return 2;
  }
  const bool is_full = size == "full";
  std::mt19937_64 random(1);
  write_scan(is_full ? 144 : 36, random);
  write_picture("picture.ppm", is_full ? 10'000 : 500, random);
  write_frames(is_full ? 20'000 : 50, random);
  const std::string genome = random_bases(is_full ? 1 << 29 : 1 << 18, random);
  new_file("genome.fa") << ">genome\n" << genome << '\n';
  write_reads("reads.fq", is_full ? 4'000'000 : 4000, 100, genome, random);
  write_reads("guides.fq", is_full ? 20'000 : 20, 20, genome, random);
} catch (const std::exception& error) {
  std::cerr << "gpu-check-inputs: cannot write the inputs: " << error.what() << '\n';
  return 1;
}
