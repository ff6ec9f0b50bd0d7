seeds:
  - name: qq_friend_lists
    description: The QQ example, and the default input. A row is a user and all the friends they list.
    config:
      enabled: "{{ (project_name == 'mutuals') | as_bool }}"
  - name: names_friend_pairs
    description: The names example. A row is a user and one friend they name.
    config:
      enabled: "{{ (project_name == 'mutuals') | as_bool }}"
