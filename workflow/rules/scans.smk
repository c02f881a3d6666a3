rule scan:
    output:
        directory(cohort.out / "scans/{folder}/dti"),
        table=cohort.out / "scans/{folder}/stats.csv",
    log:
        cohort.out / "logs/scans/{folder}/run.log",
    params:
        files=cohort.scans.stamp,
        scan=cohort.scans.words("dwi", "--bval", "--bvec", "--grad", "--mask"),
        regions=cohort.scans.words("--labels"),
        options=cohort.options("dti"),
        device=cohort.device,
    threads: 2
    resources:
        mem_mb=4000,
        runtime=10,
        gpu=cohort.gpus,
    shell:
        """
        exec 2>{log:q}
        {cohort.tracta:q} dti run {params.scan:q} {params.options:q} -o {output[0]:q} \
            --device {params.device:q} --threads {threads}
        {cohort.tracta:q} dti stats {output[0]:q} {params.regions:q} -o {output.table:q} --threads {threads}
        """


rule cohort:
    input:
        cohort.scan_tables(),
    output:
        cohort.out / "cohort.csv",
    params:
        subjects=lambda _: [row.name for row in cohort.scans.rows],
    threads: 1
    resources:
        mem_mb=500,
    run:
        cohort.write_cohort(Path(output[0]), cohort.scans.rows)
