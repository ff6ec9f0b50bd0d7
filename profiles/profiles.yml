mutuals:
  target: duckdb
  outputs:
    scratch: &scratch  # writes every table in place, into one disposable database
      type: duckdb
      path: "{{ env_var('MUTUALS_SCRATCH_DB', ':memory:') }}"
      threads: 1  # DuckDB and the kernel each use every core already
      module_paths: [src]
      config_options:
        storage_compatibility_version: v1.4.0  # BI drivers embed older DuckDB releases
        perfect_ht_threshold: 23  # groups by key through an array, up to 8 million people
        max_vacuum_tasks: 0  # a checkpoint would reread and rewrite each table that was inserted in batches
      settings:  # dbt sets these again for each node
        disabled_compression_methods: dictionary,fsst,dict_fsst,zstd,alp,alprd,rle  # choosing among these takes longer than writing

    duckdb:  # builds into new files, and publishes them if every node succeeds
      <<: *scratch
      path: "{{ env_var('MUTUALS_DB', 'mutuals.duckdb') }}"
      plugins:
        - {module: mutuals.publishing.plugin, alias: mutuals}

    spark:  # a session inside dbt's process
      type: spark
      method: session
      host: 127.0.0.1  # dbt-spark requires it, and a session ignores it
      schema: &schema "{{ env_var('MUTUALS_SPARK_SCHEMA', 'main') }}"
      threads: 4  # small models would otherwise leave cores idle
      server_side_parameters:
        <<: &sql
          spark.sql.session.timeZone: UTC
          spark.sql.parquet.outputTimestampType: TIMESTAMP_MICROS
          spark.sql.adaptive.forceOptimizeSkewedJoin: "true"  # splits a hub's rows even if that takes one more shuffle
        spark.master: local[*]
        spark.driver.host: 127.0.0.1
        spark.driver.bindAddress: 127.0.0.1
        spark.driver.memory: "{{ env_var('MUTUALS_SPARK_MEMORY', '4g') }}"
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"
        spark.log.level: ERROR  # dbt-spark draws a warning with every statement
        spark.sql.shuffle.partitions: "{{ env_var('MUTUALS_SPARK_PARTITIONS', '16') }}"
        spark.sql.warehouse.dir: "{{ env_var('MUTUALS_SPARK_DIR', 'mutuals.spark') }}/warehouse"
        spark.driver.extraJavaOptions: "-Dderby.system.home='{{ env_var('MUTUALS_SPARK_DIR', 'mutuals.spark') }}'"

    spark_cluster:  # dbt is the driver; spark-defaults.conf and hive-site.xml give the rest
      type: spark
      method: session
      host: 127.0.0.1
      schema: *schema
      threads: 4
      server_side_parameters:
        <<: *sql
        spark.app.name: mutuals
        spark.master: "{{ env_var('MUTUALS_SPARK_MASTER') }}"
        spark.executor.memory: "{{ env_var('MUTUALS_SPARK_MEMORY', '4g') }}"
        spark.ui.showConsoleProgress: "false"
        spark.log.level: ERROR
        spark.sql.shuffle.partitions: "{{ env_var('MUTUALS_SPARK_PARTITIONS', '200') }}"
        spark.sql.warehouse.dir: "{{ env_var('MUTUALS_SPARK_WAREHOUSE') }}"

    spark_thrift:
      type: spark
      method: thrift
      host: "{{ env_var('MUTUALS_SPARK_HOST') }}"
      port: "{{ env_var('MUTUALS_SPARK_PORT', '10000') | as_number }}"
      user: "{{ env_var('MUTUALS_SPARK_USER', 'mutuals') }}"
      poll_interval: 1
      schema: *schema
      threads: 4
      server_side_parameters: *sql
