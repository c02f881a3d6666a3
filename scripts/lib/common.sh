# shellcheck shell=bash
# What every script shares: where things are, and how to install and build what is missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
venv=${TRACTA_VENV:-$root/build/venv}
export TRACTA_TEST_DATA=${TRACTA_TEST_DATA:-$root/../shared/data}
# With it, other builds of the same sources, such as a wheel's, find their objects in ccache.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the counterparts of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# The peers and tools from PyPI, in a virtual environment of their own.
need_python() {
  local requirements=$root/scripts/lib/requirements.txt
  cmp -s "$requirements" "$venv/requirements.txt" && return
  need_packages python3 python3-venv ca-certificates
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$requirements" >&2
  cp "$requirements" "$venv/requirements.txt"
}

# configure PRESET [CMAKE_OPTION...]
configure() {
  need_packages "${build_packages[@]}" "${run_packages[@]}"
  cmake -S "$root" --preset "$@" --log-level=NOTICE >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  (cd "$root" && cmake --build --preset "$preset" --parallel "$(nproc)" --target "${@:-all}") >&2
}

# The release build as the checks use it, with the Python module for the virtual environment's Python. ccache cannot
# keep the kernels, so it and every later build of the calling script compile one CUDA architecture.
# shellcheck disable=SC2120
configure_with_python() {
  export TRACTA_CUDA_ARCHITECTURES=${TRACTA_CUDA_ARCHITECTURES:-90}
  need_packages "${python_packages[@]}"
  need_python
  configure release -DTRACTA_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" "$@"
}

# copy_licences FOLDER LIBRARY...
# The terms and the Debian sources of those libraries, named by file, and of what is compiled into Tracta.
copy_licences() {
  local folder=$1 library package packages=(fonts-dejavu-core libcli11-dev libeigen3-dev nlohmann-json3-dev)
  shift
  for library in "$@"; do
    packages+=("$(dpkg-query --search "*/$(basename "$library")" | awk -F: 'NR == 1 {print $1}')")
  done
  for package in "${packages[@]}"; do cp "/usr/share/doc/$package/copyright" "$folder/$package"; done
  # Debian's files refer to these for the long texts.
  cp /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2,LGPL-2.1,LGPL-3} "$root"/{LICENSE,NOTICE} "$folder"
  dpkg-query --show --showformat '${Package}: apt-get source ${source:Package}=${source:Version}\n' \
    "${packages[@]}" >"$folder/SOURCES"
}
