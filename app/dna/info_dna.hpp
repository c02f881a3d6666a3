// What is told of FASTA and FASTQ files and of DNA indexes.
#pragma once

#include <cstdint>

#include "app/cli/info_table.hpp"
#include "tracta/dna.hpp"

namespace tracta::app {

extern const FileKind kDnaIndexKind;
extern const FileKind kSequencesKind;

void add_index_info(InfoTable& info, const DnaIndexInfo& about);

}  // namespace tracta::app
