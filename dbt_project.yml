name: mutuals
version: 0.2.0
profile: mutuals
require-dbt-version: [">=1.11.0", "<2.0.0"]

flags:
  send_anonymous_usage_stats: false
  log_level_file: none  # the log would keep the ids of users who are erased later
  populate_cache: false  # the first hook adds relations, so they are listed after it

clean-targets: [target, logs]

# Both are disabled unless this is the root project and its profile has the publishing plugin.
on-run-start: "{{ mutuals.run_publishing_step('begin') }}"
on-run-end: "{{ mutuals.run_publishing_step('commit', results) }}"

vars:
  # Every setting, once. Set one with the dbt var mutuals_NAME, the option --NAME or the Python keyword NAME.
  # `choices` lists its values, `minimum` admits whole numbers, `source` marks a file or table, `flag` an option with no value, and
  # `multiple` one that may be repeated.
  mutuals_settings:
    input:
      source: true
      help: The friend data. A file, directory or glob, a seed's name, or a quoted ref(...) or source(...).
    friendship:
      default: auto
      choices: [auto, either, both, listed, listed_by, follows]
      help: Whom a user counts as a friend when only one of the two names the other.
    score:
      default: mutual_count
      choices: [mutual_count, adamic_adar, resource_allocation, jaccard, cosine, triangle_weighted, learned]
      help: What candidates are ranked by.
    model:
      help: A file from `mutuals train`, with which the score is learned.
    half_life:
      help: Favour candidates who made friends recently, such as 30d. It needs time_column.
    top_k:
      default: 10
      minimum: 1
      choices: [all]
      help: Recommendations kept for each user.
    min_mutual_friends:
      default: 1
      minimum: 1
      help: Fewest mutual friends that a recommendation may have.
    preview_size:
      default: 5
      minimum: 0
      help: Mutual friends named beside each recommendation.
    cold_start:
      default: false
      choices: [false, true]
      help: Fill short lists with well-connected people.
    users:
      source: true
      help: Users' names and privacy flags.
    exclusions:
      source: true
      multiple: true
      help: Blocks, pending requests, unfriendings and dismissals. Each source may have a fixed kind, as in block=blocks.csv.
    users_columns:
      help: Columns of users with other names, as in user_id=id,name=display_name.
    exclusions_columns:
      help: Columns of exclusions with other names, as in user_id=blocker,other_id=blocked.
    users_status_map:
      help: What each status in users means, as in 0=active,1=inactive.
    require_user_row:
      flag: true
      default: false
      choices: [false, true]
      help: Treat everyone who has no row in users as inactive.
    partition_column:
      help: Columns of users, such as tenant_id,is_minor, in which a candidate must have the viewer's values.
    ignore_columns:
      help: Columns that look like a status, flag or partition, but are none.
    as_of:
      help: The time against which exclusions expire; now, if not given.
    shape:
      default: auto
      choices: [auto, pairs, lists]
      help: Whether a row holds one friendship, or a user and all their friends.
    user_column:
      help: The column that holds the user.
    friend_column:
      help: The column that holds the friend, or the list of friends.
    time_column:
      help: The column that says when a friendship began.
    weight_column:
      help: The column that says how much the two interact. Stronger friendships then count for more.
    status_column:
      help: The column that says whether a row is a friendship, or none. Usual names are found without it.
    status_map:
      help: What each status means, as in 2=friend,1=pending,4=block,3=unfriended,9=ignore.
    encoding:
      default: utf-8
      help: The encoding of text files.
    engine:
      default: auto
      choices: [auto, kernel, sql]
      help: What finds each user's best candidates. The results are the same.
    memory_limit:
      help: Most memory to use, such as 4GB; 80% of the machine's, if not given.
    batch_paths:
      minimum: 1
      help: Two-hop paths that the sql engine joins at a time; a few million, if not given.
    max_stored_paths:
      default: 50000000
      minimum: 0
      help: Two-hop paths above which common_friends is computed on demand instead of stored.
    allow_shrink:
      flag: true
      default: false
      choices: [false, true]
      help: Publish even if the graph has shrunk by more than half.
    allow_privacy_shrink:
      flag: true
      default: false
      choices: [false, true]
      help: Publish even if users or exclusions is missing, or has shrunk by more than half.
    evaluate:
      evaluation: true
      default: false
      choices: [false, true]
      help: Measure the score on hidden friendships instead of building. Only --vars can set it.
    hidden_percent:
      evaluation: true
      default: 10
      minimum: 1
      help: Percentage of the pairs that an evaluation hides.
    baseline:
      evaluation: true
      source: true
      help: Another system's recommendations to measure too, with user_id, candidate_id and a rank or score. It needs time_column.
    baseline_columns:
      evaluation: true
      help: Columns of baseline with other names, as in user_id=viewer,candidate_id=shown.
    seed:
      evaluation: true
      default: 0
      minimum: 0
      help: Chooses which pairs an evaluation hides, unless it splits by time.

models:
  mutuals:
    +materialized: mutuals_table
    staging:
      # Under the publishing plugin, working tables go to the private file. An evaluation has a schema of its own.
      +database: &private "{{ ('mutuals_private' if 'mutuals.publishing' in target.get('plugins') | string else none) | as_native }}"
      +schema: &work "mutuals_{{ 'evaluation' if var('mutuals_evaluate', false) | string | trim | lower == 'true' else 'work' }}"
    intermediate:
      +database: *private
      +schema: *work
      int_mutuals__kernel_status:
        +enabled: &on_duckdb "{{ target.type == 'duckdb' }}"
        +materialized: table
    graph:
      +schema: mutuals_graph
      # Integer keys are quicker to write than ids, but only a file that is replaced whole can keep the two in separate tables.
      +materialized: "{{ 'mutuals_table' if 'mutuals.publishing' in target.get('plugins') | string else 'ephemeral' }}"
      graph_mutuals__edges:
        +materialized: "{{ 'mutuals_view' if 'mutuals.publishing' in target.get('plugins') | string else 'mutuals_table' }}"
    marts:
      +persist_docs: {relation: true, columns: true}
      +contract: {enforced: true}
      graph_summary:
        +post-hook: "{{ mutuals.log_stale_evaluation() }}"
    evaluation:
      +database: *private
      +schema: mutuals_evaluation
    lookups:
      +enabled: *on_duckdb
      +materialized: mutuals_macro
      explain_pair:
        +database: *private
      recommend_for_friends:
        +database: *private

seeds:
  mutuals:  # A seed is unfiltered input.
    +database: *private
    +schema: mutuals_work

data_tests:
  mutuals:  # They read the public tables, which an evaluation does not build.
    +enabled: "{{ var('mutuals_evaluate', false) | string | trim | lower != 'true' }}"
