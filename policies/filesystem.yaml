# A starting policy for @modelcontextprotocol/server-filesystem, which itself keeps to the folders that it is given.
default: deny

# On every tool: edit_file shows a file in its diff, and move_file could give one another name.
all_tools:
  redact: [secrets]
  require:
    - conditions:
        - path: &paths [args.path, args.source, args.destination, "args.paths[*]"]
          op: path_not_in
          value: secrets
      on_deny: Files that hold credentials, such as .env, may not be used.
    - conditions: [{path: *paths, op: path_not_in, value: startup}]
      on_deny: Files that are run later, such as .bashrc and those within .git, may not be used.

tools:
  # A file may hold a stranger's words, and so may its name.
  read_file: &read {results: untrusted}
  read_text_file: *read
  read_media_file: *read
  read_multiple_files: *read
  directory_tree: &list {results: records}
  list_directory: *list
  list_directory_with_sizes: *list
  search_files: *list
  get_file_info: {}
  list_allowed_directories: {}

  create_directory: &write {rate_limit: 30/minute, scope: grant}
  write_file: *write
  move_file: *write
  edit_file: {rate_limit: 30/minute, scope: grant, results: untrusted}

# read_media_file embeds what it has read as a resource.
resources: {allow: ["file:///*"], deny: ["*.env", "*/.env.*"], results: untrusted}
prompts: {allow: []}
