#!/usr/bin/env bash
# tests/oclgrind.sh PROGRAM [ARGUMENT...]
# Runs a program with Oclgrind as its only OpenCL device, and fails on any race, access out of bounds or read
# of memory that nothing wrote. Oclgrind's own wrapper does not reach a loader that is opened at run time,
# and its findings do not change the exit status.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
echo /usr/lib/oclgrind/liboclgrind-rt-icd.so >"$folder/oclgrind.icd"

status=0
OCL_ICD_VENDORS=$folder XDG_CACHE_HOME=$folder OCLGRIND_LOG=$folder/log \
  OCLGRIND_CHECK_API=1 OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 OCLGRIND_UNIFORM_WRITES=1 "$@" ||
  status=$?

if [[ ! -e $folder/log ]]; then
  echo "Nothing ran on Oclgrind." >&2
  exit 1
fi
if [[ -s $folder/log ]]; then
  head -n 60 "$folder/log" >&2
  exit 1
fi
exit "$status"
