rule index:
    input:
        cohort.setting_file("reference"),
    output:
        touch(cohort.out / ".reference.done"),
    log:
        cohort.out / "logs/reference.log",
    params:
        reference=cohort.stamp("reference"),
        options=cohort.options("index"),
        index_file=lambda _: str(cohort.index()),
    threads: 4
    resources:
        mem_mb=cohort.index_megabytes,
        runtime=120,
    shell:
        """
        {cohort.tracta:q} dna index {input:q} {params.options:q} -o {params.index_file:q} --force \
            --memory $(({resources.mem_mb} * 9 / 10))M --device cpu --threads {threads} 2>{log:q}
        """


rule search:
    input:
        cohort.index_input(),
    output:
        temp(cohort.out / "reads/{folder}/shard-{shard}-of-{shards}.bam"),
    log:
        cohort.out / "logs/reads/{folder}/shard-{shard}-of-{shards}.log",
    params:
        files=cohort.reads.stamp,
        index_file=lambda _: str(cohort.index()),
        ready_index=cohort.stamp("index"),
        reads=cohort.reads.words("reads"),
        options=cohort.options("search"),
        device=cohort.device,
    threads: 4
    resources:
        mem_mb=cohort.search_megabytes,
        runtime=120,
        gpu=cohort.gpus,
    shell:
        """
        {cohort.tracta:q} dna search {params.index_file:q} {params.reads:q} {params.options:q} -o {output:q} \
            --shard {wildcards.shard}/{wildcards.shards} --device {params.device:q} --threads {threads} 2>{log:q}
        """


rule bam:
    input:
        cohort.shards_of("reads/{folder}/shard-{shard}.bam"),
    output:
        touch(cohort.out / "reads/{folder}/.done"),
    log:
        cohort.out / "logs/reads/{folder}/join.log",
    params:
        folder=subpath(output[0], parent=True),
    threads: 1
    resources:
        mem_mb=500,
        runtime=30,
    shell:
        """
        exec 2>{log:q}
        hits=$(readlink -f -- {params.folder:q}/hits.bam)
        draft=$(dirname "$hits")/.tracta-$$-hits.bam.partial
        trap 'rm -f "$draft"' EXIT
        : >"$draft"
        if [[ -e $hits ]]; then chmod --reference="$hits" "$draft"; fi
        samtools cat --no-PG {input:q} >"$draft"
        sync "$draft"
        mv -T "$draft" "$hits"
        """
