rule index:
    input:
        study.setting_file("reference"),
    output:
        study.out / "reference.index",
    log:
        study.out / "logs/reference.log",
    params:
        reference=study.stamp("reference"),
        options=study.options("index"),
    threads: 4
    resources:
        mem_mb=study.index_megabytes,
        runtime=120,
    shell:
        """
        {study.tracta:q} dna index {input:q} {params.options:q} -o {output:q} \
            --memory $(({resources.mem_mb} * 9 / 10))M --device cpu --threads {threads} 2>{log:q}
        """


rule search:
    input:
        index_file=study.index(),
    output:
        temp(study.out / "reads/{folder}/shard-{shard}-of-{shards}.bam"),
    log:
        study.out / "logs/reads/{folder}/shard-{shard}-of-{shards}.log",
    params:
        files=study.reads.stamp,
        ready_index=study.stamp("index"),
        reads=study.reads.words("reads"),
        options=study.options("search"),
        device=study.device,
    threads: 4
    resources:
        mem_mb=lambda wildcards, input: 2000 + Path(input.index_file).stat().st_size // 2**20,
        runtime=120,
        gpu=study.gpus,
    shell:
        """
        {study.tracta:q} dna search {input.index_file:q} {params.reads:q} {params.options:q} -o {output:q} \
            --shard {wildcards.shard}/{wildcards.shards} --device {params.device:q} --threads {threads} 2>{log:q}
        """


rule bam:
    input:
        study.shards_of("reads/{folder}/shard-{shard}.bam"),
    output:
        study.out / "reads/{folder}/hits.bam",
    log:
        study.out / "logs/reads/{folder}/join.log",
    threads: 1
    resources:
        mem_mb=500,
        runtime=30,
    shell:
        "samtools cat --no-PG -o {output:q} {input:q} 2>{log:q}"
