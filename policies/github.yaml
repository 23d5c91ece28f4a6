# A starting policy for GitHub's MCP server, and for the older @modelcontextprotocol/server-github.
# It keeps an agent within one organisation: replace your-org, on each of the three lines that have it.
# Tools that go by a bare id, such as those of gists, notifications and projects, cannot be confined and are not listed.
default: deny
hide: ["delete_*"]

all_tools:
  require:
    - conditions:
        - path: [args.owner, args.organization, args.org]
          op: eq
          value: your-org
          ignore_case: true
        - {path: [args.repo], op: regex, value: '^[\w.-]+$'}
      on_deny: Only this organisation's repositories may be used.
    # These go into URLs, where `..` would lead to another owner.
    - conditions:
        - path: [args.repo, args.path, args.branch, args.from_branch, args.ref, args.sha, args.tag, args.name,
                 args.tree_sha, args.resource_id, args.workflow_id, "args.files[*].path"]
          op: not_regex
          value: '(?i)(^|/)\.\.($|[/?#])|%2[ef]|[\\\x00-\x1f]'
      on_deny: Give names and paths without `..`, backslashes or control characters.

tools:
  get_me: {}

  # These read a repository.
  actions_get: &read
    require: &in_repository
      - conditions: [{path: args.owner, op: exists}, {path: args.repo, op: exists}]
  actions_list: *read
  get_commit: *read
  get_file_blame: *read
  get_file_contents: *read
  get_label: *read
  get_latest_release: *read
  get_release_by_tag: *read
  get_repository_tree: *read
  get_tag: *read
  list_branches: *read
  list_commits: *read
  list_label: *read
  list_releases: *read
  list_tags: *read
  get_pull_request_status: *read

  # These read text that outsiders may have written.
  issue_read: &outsiders
    require: *in_repository
    results: untrusted
  list_issues: *outsiders
  pull_request_read: *outsiders
  list_pull_requests: *outsiders
  get_discussion: *outsiders
  get_discussion_comments: *outsiders
  list_discussions: *outsiders
  get_issue: *outsiders
  get_pull_request: *outsiders
  get_pull_request_comments: *outsiders
  get_pull_request_reviews: *outsiders
  get_pull_request_files: *outsiders
  get_job_logs: *outsiders

  # A search must begin with its scope. A second scope, or OR, would widen it.
  search_code: &search
    results: untrusted
    require:
      - conditions:
          - {path: [args.query, args.q], op: regex, value: '(?i)^(org:your-org|repo:your-org/[\w.-]+)( |$)'}
          - {path: [args.query, args.q], op: not_regex, value: '(?is).(org|user|repo|owner|enterprise)\s*:|\bor\b|[()]'}
        on_deny: Begin the query with org:NAME or repo:NAME/REPO for this organisation, and use no other scope, OR or brackets.
    deny_if:
      - conditions: [{path: args.query, op: exists, value: false}, {path: args.q, op: exists, value: false}]
        on_deny: Give a query.
  search_commits: *search
  search_issues: *search
  search_pull_requests: *search
  search_repositories: *search

  # These change things that nobody else sees yet.
  create_branch: &write
    require: *in_repository
    rate_limit: 30/minute
    scope: grant
  add_comment_to_pending_review: *write

  # These publish text, which anybody may then read, so after untrusted content a person decides.
  add_issue_comment: &publish
    require: *in_repository
    rules:
      - {rate_limit: 30/minute, scope: grant}
      - {when: [{path: caller.marks, op: contains, value: untrusted}], action: require_approval}
      - conditions: [{path: [args.head], op: not_contains, value: ":"}]
        on_deny: Branches of other owners' forks may not be used.
      # A workflow is code that runs, and a push to the main branch is a merge.
      - {when: [{path: [args.path, "args.files[*].path"], op: regex, value: '(?i)\.github'}], action: require_approval}
      - {when: [{path: args.branch, op: regex, value: '(^|/)(main|master)$'}], action: require_approval}
  add_reply_to_pull_request_comment: *publish
  create_issue: *publish
  issue_write: *publish
  update_issue: *publish
  create_pull_request: *publish
  update_pull_request: *publish
  create_or_update_file: *publish
  push_files: *publish

  # These merge, approve or run code.
  merge_pull_request: &ask
    require: *in_repository
    action: require_approval
  pull_request_review_write: *ask
  create_pull_request_review: *ask
  update_pull_request_branch: *ask
  actions_run_trigger: *ask

  # Without `organization`, these would put the repository in the user's own account.
  fork_repository:
    action: require_approval
    require: [{conditions: [{path: args.owner, op: exists}, {path: args.organization, op: exists}]}]
  create_repository:
    action: require_approval
    require: [{conditions: [{path: args.organization, op: exists}, {path: args.private, op: eq, value: true}]}]

# get_file_contents embeds files as repo://OWNER/… resources, and the server's forms are ui:// pages.
resources: {allow: ["repo://your-org/*", "ui://github-mcp-server/*"]}
prompts: {allow: []}
