rule index:
    input:
        cohort.setting_file("reference"),
    output:
        cohort.out / "reference.index",
    log:
        cohort.out / "logs/reference.log",
    params:
        reference=cohort.stamp("reference"),
        options=cohort.options("index"),
    threads: 4
    resources:
        mem_mb=cohort.index_megabytes,
        runtime=120,
    shell:
        """
        {cohort.tracta:q} dna index {input:q} {params.options:q} -o {output:q} \
            --memory $(({resources.mem_mb} * 9 / 10))M --device cpu --threads {threads} 2>{log:q}
        """


rule search:
    input:
        index_file=cohort.index(),
    output:
        temp(cohort.out / "reads/{folder}/shard-{shard}-of-{shards}.bam"),
    log:
        cohort.out / "logs/reads/{folder}/shard-{shard}-of-{shards}.log",
    params:
        files=cohort.reads.stamp,
        ready_index=cohort.stamp("index"),
        reads=cohort.reads.words("reads"),
        options=cohort.options("search"),
        device=cohort.device,
    threads: 4
    resources:
        mem_mb=lambda wildcards, input: 2000 + Path(input.index_file).stat().st_size // 2**20,
        runtime=120,
        gpu=cohort.gpus,
    shell:
        """
        {cohort.tracta:q} dna search {input.index_file:q} {params.reads:q} {params.options:q} -o {output:q} \
            --shard {wildcards.shard}/{wildcards.shards} --device {params.device:q} --threads {threads} 2>{log:q}
        """


rule bam:
    input:
        cohort.shards_of("reads/{folder}/shard-{shard}.bam"),
    output:
        cohort.out / "reads/{folder}/hits.bam",
    log:
        cohort.out / "logs/reads/{folder}/join.log",
    threads: 1
    resources:
        mem_mb=500,
        runtime=30,
    shell:
        "samtools cat --no-PG -o {output:q} {input:q} 2>{log:q}"
