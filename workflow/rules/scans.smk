rule scan:
    output:
        cohort.out / "scans/{folder}/.done",
    log:
        cohort.out / "logs/scans/{folder}/run.log",
    params:
        files=cohort.scans.stamp,
        scan=cohort.scans.words("dwi", "--bval", "--bvec", "--grad", "--mask"),
        regions=cohort.scans.words("--labels"),
        labels=cohort.scans.words("labels"),
        folder=subpath(output[0], parent=True),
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
        # Labels that cannot be read must not leave new maps beside an old table.
        for labels in {params.labels:q}; do {cohort.tracta:q} info "$labels" --quiet >/dev/null; done
        summary=$({cohort.tracta:q} dti run {params.scan:q} {params.options:q} -o {params.folder:q}/dti \
            --device {params.device:q} --threads {threads} --force --json)
        {cohort.tracta:q} dti stats {params.folder:q}/dti {params.regions:q} -o {params.folder:q}/stats.csv \
            --threads {threads} --force
        printf '%s\\n' "$summary" >{output:q}
        """
