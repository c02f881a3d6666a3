rule stretch:
    input:
        model=study.setting_file("model"),
    output:
        temp(directory(study.out / "exams/{folder}/stretch-{shard}-of-{shards}")),
    log:
        study.out / "logs/exams/{folder}/stretch-{shard}-of-{shards}.log",
    params:
        files=study.exams.stamp,
        model=study.stamp("model"),
        video=study.exams.words("video", "--fps", "--timestamps"),
        device=study.device,
    threads: 4
    resources:
        mem_mb=1000,
        runtime=20,
        gpu=study.gpus,
    shell:
        """
        {study.tracta:q} capsule segment {params.video:q} --model {input.model:q} -o {output:q} \
            --shard {wildcards.shard}/{wildcards.shards} --device {params.device:q} --threads {threads} 2>{log:q}
        """


rule barriers:
    input:
        study.shards_of("exams/{folder}/stretch-{shard}"),
    output:
        [study.out / "exams/{folder}" / name for name in ("segments.json", "frames.csv", "report.html", "source.json")],
    log:
        study.out / "logs/exams/{folder}/barriers.log",
    params:
        video=study.exams.words("--video"),
        folder=subpath(output[0], parent=True),
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    shell:
        "{study.tracta:q} capsule barriers {input:q} {params.video:q} -o {params.folder:q} --device cpu 2>{log:q}"
