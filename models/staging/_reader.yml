models:
  - name: stg_mutuals__layout_requests
    description: One row per input whose layout must be detected, with its paths or relation and the settings, as JSON.

  - name: stg_mutuals__layouts
    description: >-
      One row per input, with its detected layouts as JSON. `documents` holds the records of the files that are parsed
      whole: JSON documents and graph formats.
    config:
      post_hook: "{{ mutuals.raise_layout_errors() }}"
      enabled: "{{ target.type == 'duckdb' }}"

  - name: stg_mutuals__spark_layouts
    description: One row per input, with its detected layouts as JSON. It replaces stg_mutuals__layouts on Spark.
    config:
      enabled: "{{ target.type == 'spark' }}"

  - name: stg_mutuals__entries
    description: >-
      One row per entry (a user names a friend), per user with no friends, and per input row that is left out, which has
      a `reason`. An id is in the `_number` column if a BIGINT spells it exactly, and else in the `_label` column.

  - name: stg_mutuals__input
    description: >-
      One row, with the name of the friend data, its shape and a description of its layout. It fails if an input has
      changed during the build, or if some entries are probably not friendships.
