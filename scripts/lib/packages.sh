# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each script needs.

build_packages=(
  g++ cmake ninja-build pkg-config
  libhwy-dev libeigen3-dev libfmt-dev libcli11-dev nlohmann-json3-dev
  libnifti2-dev libisal-dev zlib1g-dev libbz2-dev libzip-dev libexpat1-dev
  libpng-dev libfreetype-dev fonts-dejavu-core
  libjpeg62-turbo-dev libtiff-dev libavformat-dev libavcodec-dev libswscale-dev
  opencl-c-headers
  libsvm-dev
  libcpp-httplib-dev
)

# The programs that Tracta itself runs.
run_packages=(
  dcm2niix curl ca-certificates
)

test_packages=(
  ccache libgtest-dev libgmock-dev librapidcheck-dev
  mrtrix3 teem-apps gnuplot-nox time ffmpeg
  ocl-icd-libopencl1 pocl-opencl-icd oclgrind
  chromium
  bowtie samtools bowtie-examples bowtie2-examples smalt-examples
  libsvm-tools locales
)

lint_packages=(
  git clang-format-19 clang-tidy-22 shellcheck node-typescript
)

bundle_packages=(
  libgtest-dev libgmock-dev librapidcheck-dev patchelf ocl-icd-libopencl1
)

bench_packages=(
  libsvm-tools ffmpeg
  mrtrix3 time
  bowtie smalt-examples
)

fuzz_packages=(
  clang-19 libclang-rt-19-dev llvm-19
)

cluster_packages=(
  slurmctld slurmd slurm-client munge iproute2 samtools
)

python_packages=(
  python3-dev
)

wheel_packages=(
  patchelf
)

deb_packages=(
  dpkg-dev file
)

install_check_packages=(
  git ffmpeg man-db mount
)
