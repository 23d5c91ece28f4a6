# A starting policy for Crow. Check it against your version with `callgate scan -c`.
default: deny

# These destroy.
hide: [
  crow_crosspost_cancel, crow_delete_context_section, crow_delete_file, crow_delete_memory, crow_delete_post,
  crow_delete_setlist, crow_identity_revoke, crow_remove_backend, crow_remove_from_setlist,
  crow_remove_member, crow_reset_refcounts, crow_revoke_access, crow_revoke_instance,
]

tools:
  # These only read.
  crow_audit_log: {}
  crow_backend_schema: {}
  crow_blog_stats: {}
  crow_deep_recall: {}
  crow_discover_relays: {}
  crow_dream: {}
  crow_export_blog: {}
  crow_find_contacts: {}
  crow_generate_bibliography: {}
  crow_get_chord_diagram: {}
  crow_get_context: {}
  crow_get_memory: {}
  crow_get_post: {}
  crow_get_setlist: {}
  crow_get_source: {}
  crow_identity_list: {}
  crow_identity_verify: {}
  crow_lifecycle_snapshot: {}
  crow_list_backends: {}
  crow_list_backgrounds: {}
  crow_list_contacts: {}
  crow_list_context_sections: {}
  crow_list_crosspost_transforms: {}
  crow_list_crossposts: {}
  crow_list_files: {}
  crow_list_instances: {}
  crow_list_members: {}
  crow_list_memories: {}
  crow_list_message_groups: {}
  crow_list_pipelines: {}
  crow_list_posts: {}
  crow_list_presets: {}
  crow_list_projects: {}
  crow_list_remote_tools: {}
  crow_list_schedules: {}
  crow_list_setlists: {}
  crow_list_songs: {}
  crow_list_sources: {}
  crow_list_sync_conflicts: {}
  crow_memory_stats: {}
  crow_orchestrate_status: {}
  crow_project_capabilities: {}
  crow_project_get: {}
  crow_project_stats: {}
  crow_recall_by_context: {}
  crow_search_memories: {}
  crow_search_notes: {}
  crow_search_sources: {}
  crow_server_status: {}
  crow_sharing_status: {}
  crow_storage_stats: {}
  crow_transpose_song: {}
  crow_workspace_dir: {}

  # These bring in text that anybody can write.
  crow_check_notifications: &web {results: untrusted}
  crow_inbox: *web

  # These change things that can be changed back.
  crow_add_note: &write {rate_limit: 30/minute, scope: grant}
  crow_add_source: *write
  crow_add_to_setlist: *write
  crow_blog_customize_theme: *write
  crow_blog_settings: *write
  crow_create_message_group: *write
  crow_create_notification: *write
  crow_create_post: *write
  crow_create_project: *write
  crow_create_schedule: *write
  crow_create_setlist: *write
  crow_create_song: *write
  crow_crosspost_mark_published: *write
  crow_deactivate_server: *write
  crow_dismiss_all_notifications: *write
  crow_dismiss_notification: *write
  crow_edit_post: *write
  crow_generate_background: *write
  crow_notification_settings: *write
  crow_regenerate_embeddings: *write
  crow_room_close: *write
  crow_set_background: *write
  crow_store_memory: *write
  crow_unpublish_post: *write
  crow_update_memory: *write
  crow_update_project: *write
  crow_update_setlist: *write
  crow_upload_file: *write
  crow_verify_source: *write

  # These reach other people, so after such text a person decides.
  crow_react: &send
    rules:
      - {rate_limit: 30/minute, scope: grant}
      - {when: [{path: caller.marks, op: contains, value: untrusted}], action: require_approval}
  crow_room_invite: *send
  crow_send_group_message: *send
  crow_send_message: *send
  crow_share: *send
  crow_voice_memo: *send

  # These run things.
  crow_orchestrate: &execute {rate_limit: 10/minute, scope: grant}
  crow_run_pipeline: *execute
  crow_schedule_pipeline: *execute

  # These publish, let somebody in, or change what the agent is told.
  crow_accept_bot_invite: &ask {action: require_approval}
  crow_accept_invite: *ask
  crow_accept_short_invite: *ask
  crow_activate_server: *ask
  crow_add_contact: *ask
  crow_add_context_section: *ask
  crow_add_member: *ask
  crow_add_relay: *ask
  crow_crosspost: *ask
  crow_generate_invite: *ask
  crow_generate_short_invite: *ask
  crow_get_file_url: *ask
  crow_identity_attest: *ask
  crow_publish_post: *ask
  crow_register_backend: *ask
  crow_register_instance: *ask
  crow_set_discoverable: *ask
  crow_share_post: *ask
  crow_update_context_section: *ask
  crow_update_instance: *ask
  crow_update_schedule: *ask

# List those that you use.
resources: {allow: []}
prompts: {allow: []}
