models:
  - name: friendships
    config: &public  # Installed as a package, we build into a schema of our own.
      schema: "{{ (none if project_name == 'mutuals' else 'mutuals') | as_native }}"
    description: >-
      One row per user and friend of theirs under the build's friendship rule. Void and hidden friendships are left out.
    columns:
      - name: user_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: The user.
      - name: friend_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: Someone in their friend list.

  - name: common_friends
    config: *public
    description: >-
      One row per unordered pair with a mutual friend. On a large graph it is computed on demand, so filter on user_a or user_b.
    columns:
      - &user_a
        name: user_a
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: The one of the pair who comes first in id order.
      - &user_b
        name: user_b
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: The one of the pair who comes second in id order.
      - name: mutual_friends
        data_type: varchar[]
        config: {meta: {holds_ids: true}}
        description: All their mutual friends, in id order.
      - &mutual_friend_count
        name: mutual_friend_count
        data_type: integer
        description: How many mutual friends the two have.
      - name: are_friends
        data_type: boolean
        description: Whether either is a friend of the other.

  - name: common_friends_flat
    config: *public
    description: >-
      One row per pair and mutual friend. It is common_friends for tools that cannot read lists.
    columns:
      - *user_a
      - *user_b
      - name: mutual_friend_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: A friend of both.

  - name: recommendations
    config: *public
    description: >-
      One row per user and recommended candidate.
    columns:
      - &viewer
        name: user_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: The user who sees the recommendation.
      - &candidate_id
        name: candidate_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: The person whom they may know.
      - &rank
        name: rank
        data_type: integer
        description: Position in the list from 1, by score and then in id order.
      - &score
        name: score
        data_type: double
        description: The score named in graph_summary, or 0 for someone who only fills the list.
      - *mutual_friend_count
      - name: mutual_friends_preview
        data_type: varchar[]
        config: {meta: {holds_ids: true}}
        description: The first preview_size mutual friends, in id order. It is empty for a user who hides their friends.
      - &reason
        name: reason
        data_type: string
        description: Why the candidate is listed, which is mutual_friends, follows_you in a follow graph, or popular with cold_start.

  - name: recommendations_flat
    config: *public
    description: >-
      One row per recommendation and mutual friend in its preview. It is recommendations for tools that cannot read lists.
    columns:
      - *viewer
      - *candidate_id
      - *rank
      - *score
      - *mutual_friend_count
      - *reason
      - name: mutual_friend_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: A mutual friend from the preview, or null if the preview is empty.

  - name: users
    config: *public
    description: >-
      One row per active person, the friendless too, in id order.
    columns:
      - name: user_id
        data_type: varchar
        config: {meta: {holds_ids: true}}
        description: The person.
      - name: name
        data_type: string
        description: Their name, if the users input gives one.
      - name: friend_count
        data_type: integer
        description: Their rows in friendships, or null if they hide their friends.
      - name: recommendation_count
        data_type: integer
        description: Their rows in recommendations.

  - name: input_issues
    config: *public
    description: >-
      One row per input row that was left out.
    columns:
      - name: file
        data_type: string
        description: The file or table that holds the row.
      - name: line
        data_type: bigint
        description: Its line number, from 1.
      - name: reason
        data_type: string
        description: Why it was left out.

  - name: graph_summary
    config: *public
    description: >-
      One row, which describes the build.
    columns:
      - name: user_count
        data_type: bigint
        description: Rows in users.
      - name: friendship_count
        data_type: bigint
        description: Rows in friendships. A friendship that holds both ways counts twice.
      - name: entry_count
        data_type: bigint
        description: Times that a user names a friend in the input.
      - name: repeated_entries
        data_type: bigint
        description: Entries merged with an identical one.
      - name: self_entries
        data_type: bigint
        description: Entries dropped because users named themselves.
      - name: one_sided_entries
        data_type: bigint
        description: Distinct entries that the friend does not return.
      - name: input_issue_count
        data_type: bigint
        description: Rows in input_issues.
      - name: largest_friend_count
        data_type: bigint
        description: The friend count of the largest hub.
      - name: two_hop_paths
        data_type: bigint
        description: The size of the job, which is the number of paths from a user through a friend to a candidate.
      - name: recommendation_count
        data_type: bigint
        description: Rows in recommendations.
      - name: input
        data_type: string
        description: Where the friend data came from.
      - name: input_reading
        data_type: string
        description: How it was read.
      - name: users_input
        data_type: string
        description: Where the names and flags came from, or null if there were none.
      - name: exclusions_input
        data_type: string
        description: Where the exclusions came from, or null if there were none.
      - name: friendship_rule
        data_type: string
        description: The rule that was used, never auto.
      - name: score
        data_type: string
        description: The score that ranked the candidates.
      - name: top_k
        data_type: string
        description: Most recommendations for a user, or all.
      - name: min_mutual_friends
        data_type: bigint
        description: Fewest mutual friends that a candidate needed.
      - name: preview_size
        data_type: integer
        description: Most mutual friends in a preview.
      - name: cold_start
        data_type: boolean
        description: Whether short lists were filled with popular people.
      - name: engine
        data_type: string
        description: The engine that found the top k, kernel or sql.
      - name: common_friends_stored
        data_type: boolean
        description: False if common_friends is computed on demand.
      - name: built_at
        data_type: timestamp
        description: When the build started, in UTC.
      - name: users_row_count
        data_type: bigint
        description: People in the users input.
      - name: exclusions_row_count
        data_type: bigint
        description: Rows in the exclusions input, expired ones included.
      - name: block_row_count
        data_type: bigint
        description: How many of those rows are blocks.
      - name: matched_user_count
        data_type: bigint
        description: Rows in the users input whose id is in the friend data.
      - name: matched_block_count
        data_type: bigint
        description: Blocks whose two ids are both in the friend data or in users.
      - name: rule_inputs
        data_type: string
        description: The exclusion sources and the status, flag and partition columns that were read. A rebuild must read them too.
      - name: conflicting_pair_count
        data_type: bigint
        description: Pairs that are friends, and are also pending or unfriended. They stay friends.
      - name: half_life
        data_type: string
        description: The half-life with which recent activity was favoured, or null.
      - name: weight_column
        data_type: string
        description: The column that weighted the friendships, or null.
      - name: model
        data_type: string
        description: The file of the learned score's model, or null for the pretrained one and for other scores.
      - name: build_id
        data_type: string
        description: The dbt invocation that made these results. The private file records it too.
      - name: format_version
        data_type: integer
        description: The version of the layout of the results.
