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
        folder={params.folder:q}
        # Labels that cannot be read must not cost the old results.
        for labels in {params.labels:q}; do {cohort.tracta:q} info "$labels" --quiet >/dev/null; done
        free_name() {{
            local number=1
            while [[ -e $folder/stats.$1-$number.csv || -L $folder/stats.$1-$number.csv ]]; do ((++number)); done
            printf '%s' "$folder/stats.$1-$number.csv"
        }}
        # The old table steps aside, so that it never passes for that of new maps. It returns if the maps stay.
        table=$folder/stats.csv
        if [[ -e $table ]]; then
            if [[ -e $folder/.stats.cksum && $(cksum <"$table") != "$(<"$folder/.stats.cksum")" ]]; then
                cp -p -- "$table" "$(free_name edited)"
                cksum <"$table" >"$folder/.stats.cksum"
            fi
            table=$(free_name old)
            record() {{ cat -- "$folder/dti/tracta.json" 2>/dev/null || true; }}
            old_record=$(record)
            trap '[[ $(record) != "$old_record" ]] || mv -T -- "$table" "$folder/stats.csv"' EXIT
            mv -T -- "$folder/stats.csv" "$table"
        fi
        summary=$({cohort.tracta:q} dti run {params.scan:q} {params.options:q} -o "$folder/dti" \
            --device {params.device:q} --threads {threads} --force --json)
        {cohort.tracta:q} dti stats "$folder/dti" {params.regions:q} -o "$table" --threads {threads} --force
        trap - EXIT
        [[ $table == "$folder/stats.csv" ]] || mv -T -- "$table" "$folder/stats.csv"
        cksum <"$folder/stats.csv" >"$folder/.stats.cksum"
        printf '%s\\n' "$summary" >{output:q}
        """
