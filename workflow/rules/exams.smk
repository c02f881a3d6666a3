rule stretch:
    input:
        model=cohort.setting_file("model"),
    output:
        temp(directory(cohort.out / "exams/{folder}/stretch-{shard}-of-{shards}")),
    log:
        cohort.out / "logs/exams/{folder}/stretch-{shard}-of-{shards}.log",
    params:
        files=cohort.exams.stamp,
        model=cohort.stamp("model"),
        video=cohort.exams.words("video", "--fps", "--timestamps"),
        device=cohort.device,
    threads: 4
    resources:
        mem_mb=1000,
        runtime=20,
        gpu=cohort.gpus,
    shell:
        """
        {cohort.tracta:q} capsule segment {params.video:q} --model {input.model:q} -o {output:q} \
            --shard {wildcards.shard}/{wildcards.shards} --device {params.device:q} --threads {threads} 2>{log:q}
        """


rule barriers:
    input:
        cohort.shards_of("exams/{folder}/stretch-{shard}"),
    output:
        cohort.out / "exams/{folder}/.done",
    log:
        cohort.out / "logs/exams/{folder}/barriers.log",
    params:
        video=cohort.exams.words("--video"),
        folder=subpath(output[0], parent=True),
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    shell:
        """
        summary=$({cohort.tracta:q} capsule barriers {input:q} {params.video:q} -o {params.folder:q} \
            --device cpu --force --json 2>{log:q})
        printf '%s\\n' "$summary" >{output:q}
        """
