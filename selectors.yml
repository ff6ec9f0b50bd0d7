selectors:
  - name: evaluation
    description: >-
      Measures one score on hidden friendships. It needs --vars '{mutuals_evaluate: true}', and is then the default.
    default: "{{ (var('mutuals_evaluate', false) | string | trim | lower == 'true') | as_bool }}"
    definition: +evaluation
