social_app:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: social_app.duckdb
      threads: 4
