# A starting policy for CoWork OS. Check it against your version with `callgate scan -c`.
default: deny

# These destroy, or show credentials.
hide: [
  browser_storage, cancel_agent, delete_file, get_env, kg_delete_edge, kg_delete_entity, kg_invalidate_edge,
  qa_cleanup, skill_delete, supermemory_forget, terminate_macos_app_processes,
]

all_tools:
  require:
    - conditions: [{path: [args.path, "args.paths[*]", args.sourcePath, args.oldPath], op: path_not_in, value: secrets}]
      on_deny: Files that hold credentials, such as .env, may not be used.

tools:
  # These only read.
  acp_discover: {}
  analyze_image: {}
  browser_downloads: {}
  browser_tabs: {}
  browser_wait: {}
  canvas_checkpoints: {}
  canvas_list: {}
  canvas_snapshot: {}
  capture_agent_events: {}
  channel_list_chats: {}
  count_text: {}
  extract_json: {}
  find_macos_app_processes: {}
  get_agent_status: {}
  get_app_paths: {}
  get_file_info: {}
  get_orchestration_status: {}
  get_pending_mentions: {}
  git_diff: {}
  git_status: {}
  kg_get_neighbors: {}
  kg_get_subgraph: {}
  kg_search: {}
  list_agent_roles: {}
  list_agents: {}
  list_directory: {}
  list_directory_with_sizes: {}
  list_goals: {}
  list_issues: {}
  list_macos_launch_agents: {}
  list_projects: {}
  list_workspaces: {}
  memory_curated_read: {}
  memory_details: {}
  memory_search_index: {}
  memory_timeline: {}
  monty_list_transforms: {}
  node_describe: {}
  node_list: {}
  qa_report: {}
  qa_screenshot: {}
  request_user_input: {}
  resolve_app_bundle_id: {}
  scraping_status: {}
  scratchpad_read: {}
  search_files: {}
  search_memories: {}
  supermemory_profile: {}
  supermemory_search: {}
  system_info: {}
  task_events: {}
  task_history: {}
  task_list_list: {}
  text_metrics: {}
  tool_search: {}
  wait: {}
  wait_for_agent: {}
  youtube_ask_video: {}
  youtube_list_ingested_videos: {}

  # These bring in text that anybody can write.
  browser_console: &web {results: untrusted}
  browser_get_content: *web
  browser_get_text: *web
  browser_network: *web
  browser_screenshot: *web
  browser_snapshot: *web
  channel_fetch_discord_messages: *web
  channel_history: *web
  email_imap_unread: *web
  grep: *web
  parse_document: *web
  read_file: *web
  read_files: *web
  read_pdf_visual: *web
  x_search: *web
  youtube_search_ingested_segments: *web

  # These change things that can be changed back.
  acknowledge_mention: &write {rate_limit: 30/minute, scope: grant}
  batch_image_process: *write
  browser_close: *write
  browser_close_tab: *write
  browser_save_pdf: *write
  browser_switch_tab: *write
  canvas_checkpoint: *write
  canvas_close: *write
  canvas_create: *write
  canvas_hide: *write
  canvas_push: *write
  canvas_restore: *write
  canvas_show: *write
  channel_download_discord_attachment: *write
  complete_mention: *write
  copy_file: *write
  create_diagram: *write
  create_directory: *write
  create_document: *write
  create_issue: *write
  create_presentation: *write
  create_spreadsheet: *write
  edit_document: *write
  edit_file: *write
  edit_pdf_region: *write
  generate_document: *write
  generate_epub: *write
  generate_landing_page: *write
  generate_narration_audio: *write
  generate_presentation: *write
  generate_spreadsheet: *write
  git_commit: *write
  git_merge_to_base: *write
  kg_add_observation: *write
  kg_create_edge: *write
  kg_create_entity: *write
  kg_update_entity: *write
  link_project_workspace: *write
  memory_curate: *write
  memory_save: *write
  organize_folder: *write
  rename_file: *write
  revise_plan: *write
  scratchpad_write: *write
  set_agent_name: *write
  set_expertise: *write
  set_persona: *write
  set_personality: *write
  set_quirks: *write
  set_user_name: *write
  set_vibes: *write
  show_in_folder: *write
  skill_duplicate: *write
  supermemory_remember: *write
  switch_workspace: *write
  task_list_create: *write
  task_list_update: *write
  update_lore: *write
  visual_open_annotator: *write
  visual_update_annotator: *write
  write_clipboard: *write
  write_file: *write

  # These reach other people, so after such text a person decides.
  mention_agent: &send
    rules:
      - {rate_limit: 30/minute, scope: grant}
      - {when: [{path: caller.marks, op: contains, value: untrusted}], action: require_approval}
  send_agent_message: *send

  # A URL brings such text in, and can itself carry data out.
  web_fetch: &url
    results: untrusted
    rules:
      - {rate_limit: 30/minute, scope: grant}
      - {when: [{path: [args.url, args.urls, args], op: unseen_link}], action: require_approval}
  scrape_extract: *url
  scrape_multiple: *url
  scrape_page: *url
  browser_navigate: *url
  qa_navigate: *url
  open_url: *url
  canvas_open_url: *url
  youtube_ingest_video: *url
  youtube_ask_or_ingest_video: *url

  # These run things.
  browser_back: &execute {rate_limit: 10/minute, scope: grant}
  browser_click: *execute
  browser_drag: *execute
  browser_emulate: *execute
  browser_fill: *execute
  browser_forward: *execute
  browser_handle_dialog: *execute
  browser_hover: *execute
  browser_press: *execute
  browser_reload: *execute
  browser_scroll: *execute
  browser_select: *execute
  browser_trace_start: *execute
  browser_trace_stop: *execute
  browser_type: *execute
  compile_latex: *execute
  monty_run: *execute
  monty_run_transform: *execute
  monty_transform_file: *execute
  move_mouse: *execute
  orchestrate_agents: *execute
  pause_agent: *execute
  qa_check: *execute
  qa_interact: *execute
  qa_run: *execute
  resume_agent: *execute
  scroll: *execute
  spawn_agent: *execute

  # These run any program, work the desktop or an account, watch the user, or change the agent itself.
  add_behavioral_rule: &ask {action: require_approval}
  apple_calendar_action: *ask
  apple_reminders_action: *ask
  box_action: *ask
  browser_act_batch: *ask
  browser_attach: *ask
  browser_evaluate: *ask
  browser_upload_file: *ask
  calendar_action: *ask
  canvas_eval: *ask
  click: *ask
  disable_macos_launch_agents: *ask
  double_click: *ask
  drag: *ask
  dropbox_action: *ask
  execute_code: *ask
  get_current_location: *ask
  gmail_action: *ask
  google_drive_action: *ask
  http_request: *ask
  integration_setup: *ask
  keypress: *ask
  mailbox_action: *ask
  manage_heartbeat: *ask
  node_camera_snap: *ask
  node_location: *ask
  node_screen_record: *ask
  node_sms_send: *ask
  notion_action: *ask
  onedrive_action: *ask
  open_path: *ask
  read_clipboard: *ask
  run_applescript: *ask
  run_command: *ask
  schedule_task: *ask
  scrape_session: *ask
  screen_context_resolve: *ask
  screenshot: *ask
  sharepoint_action: *ask
  skill_create: *ask
  skill_proposal: *ask
  skill_update: *ask
  take_screenshot: *ask
  type_text: *ask
  voice_call: *ask
  x_action: *ask

# List those that you use.
resources: {allow: []}
prompts: {allow: []}
