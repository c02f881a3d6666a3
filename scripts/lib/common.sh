# shellcheck shell=bash
# What every script shares: where things are, and how to install and build what is missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
venv=${TRACTA_VENV:-$root/build/venv}
export TRACTA_TEST_DATA=${TRACTA_TEST_DATA:-$root/../shared/data}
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
  need_packages "${build_packages[@]}"
  cmake -S "$root" --preset "$@" --log-level=NOTICE >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  (cd "$root" && cmake --build --preset "$preset" --parallel "$(nproc)" --target "${@:-all}") >&2
}
