models:
  - name: stg_mutuals__users
    description: One row per user of the users input, with their name and flags.
  - name: stg_mutuals__exclusions
    description: One row per row of the exclusions input, and whether it is in force at as_of.
