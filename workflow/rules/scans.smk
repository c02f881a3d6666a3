rule scan:
    output:
        directory(study.out / "scans/{folder}/dti"),
        table=study.out / "scans/{folder}/stats.csv",
    log:
        study.out / "logs/scans/{folder}/run.log",
    params:
        files=study.scans.stamp,
        scan=study.scans.words("dwi", "--bval", "--bvec", "--grad", "--mask"),
        regions=study.scans.words("--labels"),
        options=study.options("dti"),
        device=study.device,
    threads: 2
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=study.gpus,
    shell:
        """
        exec 2>{log:q}
        {study.tracta:q} dti run {params.scan:q} {params.options:q} -o {output[0]:q} \
            --device {params.device:q} --threads {threads}
        {study.tracta:q} dti stats {output[0]:q} {params.regions:q} -o {output.table:q} --threads {threads}
        """


rule cohort:
    input:
        study.scan_tables(),
    output:
        study.out / "cohort.csv",
    params:
        subjects=lambda _: [row.name for row in study.scans.rows],
    threads: 1
    resources:
        mem_mb=500,
    run:
        study.write_cohort(Path(output[0]), study.scans.rows)
