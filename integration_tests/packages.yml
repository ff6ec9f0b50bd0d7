packages:
  - git: "{{ env_var('MUTUALS_GIT_URL') }}"
    revision: "{{ env_var('MUTUALS_GIT_REVISION', 'HEAD') }}"
    warn-unpinned: false
