# These run in every build of this project, whatever its settings and type of ids. So fixtures are SQL, which brings its
# own types, and settings are overridden. An evaluation reads other entries, and leaves them out.
unit_tests:
  - name: rule_either_needs_one_entry
    model: int_mutuals__edges
    overrides: &undirected
      macros: {mutuals.is_follow_graph: false}
    config: &ours
      enabled: "{{ (project_name == 'mutuals' and var('mutuals_evaluate', false) | string | lower != 'true') | as_bool }}"
    given:
      - &edges  # 1 names 2; 4 names 3; 5 and 6 name each other
        input: ref('int_mutuals__undirected_edges')
        format: sql
        rows: select * from (values (1, 2, 1), (3, 4, 2), (5, 6, 3)) as t (low_key, high_key, flags)
      - {input: ref('int_mutuals__rule'), format: sql, rows: select 'either' as friendship_rule}
    expect:
      format: csv
      rows: |
        user_key,other_key,is_friend
        1,2,true
        2,1,true
        3,4,true
        4,3,true
        5,6,true
        6,5,true

  - name: rule_listed_follows_the_users_own_entries
    model: int_mutuals__edges
    config: *ours
    overrides: *undirected
    given:
      - *edges
      - {input: ref('int_mutuals__rule'), format: sql, rows: select 'listed' as friendship_rule}
    expect:
      format: csv
      rows: |
        user_key,other_key,is_friend
        1,2,true
        2,1,false
        3,4,false
        4,3,true
        5,6,true
        6,5,true

  - name: rule_listed_by_follows_the_friends_entries
    model: int_mutuals__edges
    config: *ours
    overrides: *undirected
    given:
      - *edges
      - {input: ref('int_mutuals__rule'), format: sql, rows: select 'listed_by' as friendship_rule}
    expect:
      format: csv
      rows: |
        user_key,other_key,is_friend
        1,2,false
        2,1,true
        3,4,true
        4,3,false
        5,6,true
        6,5,true

  - name: rule_both_needs_two_entries_and_void_or_hidden_edges_stay_out
    model: int_mutuals__edges
    config: *ours
    overrides: *undirected
    given:
      - input: ref('int_mutuals__undirected_edges')  # as above; then a void edge; 9 hides their friends; 12 hides theirs
        format: sql
        rows: |
          select * from (values (1, 2, 1), (3, 4, 2), (5, 6, 3), (7, 8, 3 + 4), (9, 10, 3 + 8), (11, 12, 3 + 16))
          as t (low_key, high_key, flags)
      - {input: ref('int_mutuals__rule'), format: sql, rows: select 'both' as friendship_rule}
    expect:
      format: csv
      rows: |
        user_key,other_key,is_friend,is_public
        1,2,false,false
        2,1,false,false
        3,4,false,false
        4,3,false,false
        5,6,true,true
        6,5,true,true
        7,8,false,false
        8,7,false,false
        9,10,true,false
        10,9,false,false
        11,12,false,false
        12,11,true,false

  - name: block_pending_and_unfriended_exclude_both_ways_and_dismissed_one_way
    model: int_mutuals__exclusions
    config: *ours
    given:
      - &nodes
        input: ref('int_mutuals__nodes')
        format: sql
        rows: |
          select *, '' as partition_key from (values
              (1, '1', 1, true, true, false),
              (2, '2', 2, true, true, false),
              (3, '3', 3, false, true, false),
              (4, '4', 4, true, false, false),
              (5, '5', 5, true, true, true)
          ) as t (node_key, node_id, node_number, is_active, is_discoverable, hides_friends)
      - input: ref('stg_mutuals__entries')  # a row of the friend data with a status
        format: sql
        rows: |
          select
              2 as user_number, 3 as friend_number, 'pending' as status,
              cast(null as string) as user_label, cast(null as string) as friend_label
      - {input: ref('stg_mutuals__users'), format: sql, rows: select '1' as user_id}
      - input: ref('stg_mutuals__exclusions')
        format: sql
        rows: |
          select *, true as is_in_force from (values ('1', '2', 'block'), ('1', '3', 'pending'), ('1', '4', 'unfriended'), ('1', '5', 'dismissed'))
          as t (user_id, other_id, kind)
    expect:
      format: csv
      rows: |
        user_key,other_key,kind
        1,2,block
        2,1,block
        1,3,pending
        3,1,pending
        1,4,unfriended
        4,1,unfriended
        1,5,dismissed
        2,3,pending
        3,2,pending

  - name: a_block_or_an_inactive_user_voids_an_edge_and_hides_friends_marks_it
    model: int_mutuals__undirected_edges
    config: *ours
    overrides:
      macros: {mutuals.has_user_flags: true}
    given:
      - *nodes
      - input: ref('stg_mutuals__entries')
        format: sql
        rows: |
          select *, cast(null as string) as user_label, cast(null as string) as friend_label, cast(null as string) as status
          from (values (1, 2), (1, 3), (3, 4), (1, 4), (4, 1), (4, 1), (4, 4), (5, 1)) as t (user_number, friend_number)
      - input: ref('int_mutuals__exclusions')
        format: sql
        rows: select * from (values (1, 2, 'block'), (2, 1, 'block'), (1, 4, 'pending')) as t (user_key, other_key, kind)
    expect:
      format: csv
      rows: |
        low_key,high_key,flags
        1,2,5
        1,3,5
        3,4,5
        1,4,3
        1,5,18

  - name: inactive_undiscoverable_and_hiding_users_are_no_candidates
    model: int_mutuals__score_terms
    config: *ours
    given:
      - *nodes
      - {input: ref('int_mutuals__rule'), format: sql, rows: select 'either' as friendship_rule}
      - input: ref('int_mutuals__edges')  # 1 is a friend of 4 and, in secret, of 5
        format: sql
        rows: |
          select * from (values (1, 4, true, true), (4, 1, true, true), (1, 5, false, false), (5, 1, true, false))
          as t (user_key, other_key, is_friend, is_public)
    expect:
      format: csv
      rows: |
        node_key,is_candidate,friend_count,in_degree
        1,true,1,1
        2,true,0,0
        3,false,0,0
        4,false,1,1
        5,false,1,0
