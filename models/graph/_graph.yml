models:
  - name: graph_mutuals__nodes
    description: One row per active person, with their key and the number of people who publicly have them as a friend.
  - name: graph_mutuals__key_pairs
    description: >-
      One row per public friendship, and one per unordered pair that has a mutual friend but is left out of common_friends.
      A stored common_friends would reveal those pairs too, by their absence.
  - name: graph_mutuals__edges
    description: >-
      The key pairs with their ids. Public views read this relation alone. Where tables are replaced one by one it is a
      single table, so that no view can join the keys of one build to the ids of another.
