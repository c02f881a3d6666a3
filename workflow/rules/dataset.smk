dataset = cohort.dataset


rule subject:
    output:
        dataset.mark("{folder}"),
    log:
        messages=dataset.log("{folder}", "run.log"),
        summary=dataset.log("{folder}", "summary.json"),
    params:
        files=dataset.stamp,
        words=dataset.words,
        options=cohort.options("run"),
        device=cohort.device,
    threads: 4
    resources:
        mem_mb=dataset.megabytes,
        runtime=60,
    shell:
        """
        exec 2>{log.messages:q}
        {cohort.tracta:q} run {params.words:q} {params.options:q} --device {params.device:q} \
            --threads {threads} --json >{log.summary:q}
        cp -- {log.summary:q} {output:q}
        """


rule join_subjects:
    localrule: True
    input:
        dataset.marks,
    output:
        touch(dataset.tables_mark()),
    params:
        subjects=dataset.names,
    threads: 1
    resources:
        mem_mb=500,
    run:
        dataset.write_tables()
