// What is told of FASTA and FASTQ files and of DNA indexes.
#pragma once

#include <cstdint>
#include <string>

#include "app/cli/info_table.hpp"
#include "tracta/dna.hpp"

namespace tracta::app {

/// Known by content. A name such as a.fq.gz counts too, so that a faulty file gets the right message.
bool is_dna_file(const Path& path);
void describe_dna_file(Session& session, InfoTable& info, const Path& path);

void add_index_info(InfoTable& info, const DnaIndexInfo& about);

}  // namespace tracta::app
