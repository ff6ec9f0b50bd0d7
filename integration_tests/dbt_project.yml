# An app's own dbt project, with mutuals installed as a package.
name: social_app
profile: social_app

flags:
  send_anonymous_usage_stats: false

vars:
  mutuals_input: "ref('social_app', 'connections')"
  mutuals_user_column: requester_uuid
  mutuals_friend_column: accepter_uuid
  mutuals_top_k: 3

seeds:
  social_app:
    members:
      +column_types: {member_uuid: uuid}

models:
  social_app:
    +materialized: table
