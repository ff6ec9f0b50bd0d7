models:
  - name: int_mutuals__nodes
    description: One row per person in the friend data or in users, with an integer key and their flags.
  - name: int_mutuals__unmatched_ids
    description: One row, with the number of ids in exclusions that match nobody. An id that nearly matches stops the build.
  - name: int_mutuals__exclusions
    description: One row per viewer, person whom an exclusion in force keeps from them, and kind.
  - name: int_mutuals__undirected_edges
    description: One row per unordered pair of whom at least one names the other. get_edge_flags() names the bits of flags.
  - name: int_mutuals__rule
    description: One row, with the counts of entries and the friendship rule that follows from them.
  - name: int_mutuals__edges
    description: >-
      One row per ordered pair of whom at least one names the other or, in a follow graph, per follow. is_friend says that the
      user has the other as a friend, and is_public that anyone may know it.
  - name: int_mutuals__score_terms
    description: One row per person, with their degrees and their terms in the score as viewer, mutual friend and candidate.
  - name: int_mutuals__excluded_pairs
    description: >-
      One row per viewer, person who must not be recommended to them, and cause, which is an edge, an exclusion or being the same person.
  - name: int_mutuals__kernel_status
    description: One row, which says whether the kernel is installed.
  - name: int_mutuals__plan
    description: One row, the plan of the build. It has the sizes, the settings that decide the ranking, and the engine.
  - name: int_mutuals__rebuild_problems
    description: One row per reason to stop, should this build be of the same graph as the results that it would replace.
  - name: int_mutuals__job
    description: The row of int_mutuals__plan, once it has passed the guards.
  - name: int_mutuals__best_pairs
    description: One row per user and each of their best k candidates, from DuckDB's self-join.
  - name: int_mutuals__spark_best_pairs
    description: The rows of int_mutuals__best_pairs, on Spark.
  - name: int_mutuals__sql_top_k
    description: The rows of int_mutuals__top_k if the engine is sql, and otherwise none.
  - name: int_mutuals__kernel_top_k
    description: The rows of int_mutuals__top_k if the kernel ranks by a score with no edge weights, and otherwise none.
    config: &kernel
      enabled: "{{ target.type == 'duckdb' }}"
      materialized: table
      pre_hook: "{{ mutuals.apply_memory_limit() }}"
      post_hook: "{{ mutuals.restore_memory_limit() }}"
  - name: int_mutuals__top_k
    description: One row per user and each of their best k candidates, with the rank, the sort score and the first mutual friends.
  - name: int_mutuals__fills
    description: One row per user with a short list and each follower or popular person who fills it, with the next free rank and a sort score of 0.

  # The rest are enabled where has_extended_scores() is true. A Python model cannot call that macro.
  - name: int_mutuals__kernel_triangles
    description: The rows of int_mutuals__sql_triangles, where the kernel counts them.
    config: &extended_kernel
      <<: *kernel
      enabled: >-
        {{ (target.type == 'duckdb' and (
          var('mutuals_evaluate', false) | string | trim | lower == 'true'
          or var('mutuals_score', '') | string | trim | lower in ('triangle_weighted', 'learned')
          or [var('mutuals_model', none), var('mutuals_half_life', none), var('mutuals_weight_column', none)] != [none] * 3
        )) | as_bool }}
  - name: int_mutuals__weighted_top_k
    description: The rows of int_mutuals__top_k if the kernel ranks by a score with edge weights, and otherwise none.
    config: *extended_kernel
  - name: int_mutuals__learned_top_k
    description: The rows of int_mutuals__top_k if the score is learned, with the effect of each group of features. Otherwise none.
    config: *extended_kernel
  - name: int_mutuals__sql_triangles
    description: One row per user and friend, with their number of mutual friends, if the sql engine ranks by triangle_weighted.
  - name: int_mutuals__edge_attributes
    description: One row per user and friend, with what time_column, half_life and weight_column say of them. None without those.
  - name: int_mutuals__weighted_edges
    description: One row per user and friend, with the factor by which that step multiplies the weight of a path.
  - name: int_mutuals__candidate_factors
    description: One row per person, with the factor by which they multiply the weight of each path that ends at them.
