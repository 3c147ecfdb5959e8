- heading: Requests
  about: The `code` of a problem that the API, or the client on its way there, answers with.
  hasStatus: true
  codes:
    action_refused: A kind's action threw
    already_exists: The principal or automation exists
    append_interrupted: The first `appended` events are stored, and some of the next may be. Events with an `id` are safe to send again
    authority_required: Only the execution subject may change the value at `errors[].path`
    body_too_large: The body passes the limit that the message names
    command_failed: Something unexpected, such as a plugin that threw. The command changed nothing
    command_pending: The command is stored, and no dispatcher has applied it yet
    confirm_required: An at-most-once sink might get items again, so the command needs `confirm`
    drive_not_found: The automation has no such drive
    dry_run_too_slow: The guards of a dry run took too long
    forbidden: A grant is missing, or only an operator may do this
    identity_conflict: The execution subject has changed since the caller looked
    in_use: Other documents, or unfinished runs, depend on it
    inherent_access: An owner or operator keeps its access whatever is granted
    internal_error: Something unexpected. The service's log has the cause
    invalid_document: '`errors` lists each fault. Nothing was applied'
    invalid_event: '`line` and `index` give the place. Nothing was appended'
    invalid_input: The command's input does not fit it
    invalid_inputs: The inputs do not fit the workflow's schema
    invalid_json: The body is not JSON
    invalid_name: That is not a valid name
    invalid_request: The request is malformed
    invalid_signature: The webhook's signature is wrong, or there is no such webhook
    json_too_deep: The JSON nests deeper than `max_json_depth`
    last_operator: No operator would be left with a token
    no_answer: The client got no answer. The request may have taken effect
    not_found: It does not exist, or the caller may not read it
    not_resolvable: The step is neither a waiting approval nor uncertain
    not_resumable: The run is in no state to be resumed
    paused: The automation is paused
    plugin_missing: The kind or port is not in `PAWL_PLUGINS` of every service
    request_conflict: The `request_id` was used for something else
    request_id_required: This command needs a `request_id`
    row_too_large: An event passes `max_row_bytes`
    run_finished: The run has ended already
    server_unreachable: The client cannot connect
    sink_unavailable: No sink service answered. Try again
    source_down: The source could not be read for a sample or preview
    stale_signature: The webhook was signed too long ago, or a clock is wrong
    step_not_found: The run has no such step
    too_many_documents: Apply them in parts
    too_much_data: An expression reads too much model data
    unauthenticated: The token is missing, unknown or revoked
    unavailable: Postgres or NATS is down, or intake is overloaded. Try again
    unexpected_answer: What answered the client is not Pawl
    unknown_command: The automation has no such command or action
    worker_unavailable: No worker answered. Try again

- heading: Documents
  about: The `errors` and `warnings` of an apply, each about the value at its `path`. What a check finds in a table can later degrade a drive under the same code.
  codes:
    column_generated: The column is generated, and cannot be written
    column_missing: The table has no such column
    column_unmapped: The map leaves out a column that new rows need
    cycle: Steps or workflows depend on each other
    document_too_large: The document passes 1 MiB
    duplicate_name: The name is used twice
    index_missing: Without an index on the cursor column, every poll scans the table
    invalid_expression: The expression does not parse, or names what does not exist
    invalid_schema: It is not a valid JSON Schema
    invalid_value: The value is not one that the key takes
    feeds_itself: The sync writes where it reads, and has no filter
    key_missing: The table has no primary key, and none is named
    key_nullable: A key column may be null
    key_unmapped: The map does not set the sink's key
    kind_changed: The name belongs to an automation of another kind
    literal_text: It looks like an expression, and is taken as text
    masked_secret: It holds `***` in place of its secret
    method_not_repeatable: An at-most-once method stands where it may be called twice
    missing_key: A required key is missing
    no_files: No file matches yet
    no_record: A delete's request reads the record, which a delete does not have
    no_update: The sink has no request for a record that it has sent before
    no_free_slot: The server's replication slots are all taken
    permission_denied: The connection's user lacks a privilege. The message has the `GRANT`
    receipts_missing: Records that were delivered earlier will not be deleted until a `resync`
    reference_missing: It names a document that does not exist, or that the caller may not see
    replica_identity_missing: Capturing the table would make Postgres refuse its updates and deletes
    replica_identity_unfit: The table's log lacks the key of changed rows
    standby: Changes are captured from the primary
    table_missing: The table does not exist
    table_unsupported: The changes of this kind of table cannot be captured
    unique_index_missing: No unique index covers exactly the key
    unknown_key: The key is not known. The message suggests one
    unknown_kind: The kind is not known
    unknown_method: The model has no such method
    unknown_port: The port is not known
    unknown_step: There is no such step, or it is not among the step's `depends`
    wal_level_too_low: Capturing needs `wal_level = logical`
    would_resend: The change would give an at-most-once sink its events again
    wrong_type: The connection is of another type than the port needs

- heading: Drives
  about: A drive's `last_error`. A [degraded](../delivery.md#phases) drive tries again by itself, and a blocked one waits for you.
  codes:
    access_revoked: The execution subject lost a grant
    call_failed: The method of `transform.call` cannot be called for any item
    connection_missing: The connection does not exist
    credentials_refused: The other side refused the connection's credentials
    destination_down: The destination does not answer, or fails for record after record
    directory_failed: The folder cannot be read or written
    directory_missing: The folder is not there where the services run
    fenced: The round was overtaken or ran out of time, so nothing was written
    header_mismatch: The file to append to has other columns
    invalid_answer: A plugin's round consumer answered against its contract
    invalid_origin: A plugin's write does not say rightly where it comes from
    invalid_write: A plugin wrote against its contract
    key_not_unique: Several rows of the source have one key
    listing_incomplete: The source's keys could not all be listed, so nothing is deleted
    login_failed: The database refused the login
    mass_delete: A reconcile pass would delete more than `max_delete_ratio`
    max_unresolved: The ledger holds `round.max_unresolved` items, so new ones wait
    secret_unreadable: The connection is sealed under a [key that the service lacks](../operations/secret-key.md#if-a-key-is-missing)
    sink_failed: The sink port threw
    sink_unavailable: No sink service answers
    source_busy: Capturing waits for the server's open transactions to end
    source_down: The source does not answer
    source_gap: The source no longer has what comes after the cursor
    source_truncated: The source was emptied without saying which records it held
    start_unsupported: The source cannot start at that point
    stream_missing: The NATS stream does not exist
    stream_unsuitable: Reading the NATS stream would use up its messages
    not_runnable: The automation cannot be set up, as when its plugin is missing
    consumer_failed: The kind's round consumer threw
    database_missing: The connection's database does not exist
    destination_timeout: A statement in the destination took too long (`source_timeout` in a source)
    token_unavailable: The OAuth 2 server gave no token
    invalid_page: The API's answer is not a page as the config describes it
    page_incomplete: The API's answer was cut short
    page_too_large: The API's page passes the limit
    listing_loops: The API's pages lead back to an earlier one
    next_missing: The API has more pages, and `next` does not say how to ask for them
    thread_missing: The thread does not exist

- heading: Items and steps
  about: The `error` of a ledger item, of a preview's result, or of a step of a run.
  codes:
    approval_rejected: A person rejected the step
    approval_timeout: No one approved the step in time
    call_not_run: A preview runs `transform.call` only when asked to
    cancelled: The run was cancelled
    check_violation: The row breaks a check constraint
    duplicate_element: Two elements of `transform.each` have one key
    expression_budget: The expression does too much work
    expression_failed: The expression has no value for this input
    guard_unsteady: The guard reads other records each time
    http_…: The endpoint answered with this status, as in `http_422`
    invalid_header: A header cannot carry the value
    invalid_path: The path that the record gives is not valid
    invalid_record: The sink needs an object with fields
    invalid_subject: The NATS subject that the record gives is not valid
    key_missing: The record gives no usable key
    malformed_event: A message from NATS is not a valid event
    malformed_row: A row of the file cannot be parsed
    method_failed: The model's method threw
    no_listener: Nothing takes the NATS subject
    not_acknowledged: No stream acknowledged the NATS message
    unique_violation: The row breaks a unique constraint
    foreign_key_violation: The row breaks a foreign key
    exclusion_violation: The row breaks an exclusion constraint
    invalid_key: The API's record gives no usable key
    ref_unreadable: The answer does not hold the record's id in the destination
    not_null_violation: A column needs a value
    outcome_unknown: It may or may not have happened, since its answer was lost
    output_too_deep: The output nests deeper than `max_json_depth`
    write_failed: The method's model data could not be written
    output_too_large: The output passes `prepared_bytes_per_item`
    path_outside_base: The path leads outside the connection's URL or folder
    preview_too_large: The outputs pass a preview's limit
    rate_limited: The destination asked for a pause
    reply_lost: The request was sent, and no whole answer came
    resolved_as_failed: A person found that the uncertain step did not happen
    row_locked: Another transaction holds the row
    row_refused: Postgres refused the row
    row_too_large: The record passes `max_row_bytes`, or has too many elements
    run_too_large: The run's log would pass its limit
    sink_lost: The sink service did not answer, so the call may or may not have happened
    sql_failed: The method's statement failed
    stream_refused: The NATS stream refused the message
    timeout: It took longer than it may
    too_deep: Workflows nest too deeply
    too_many_iterations: '`forEach` gave too many items'
    transform_failed: The transform threw
    unknown_column: The file's header has no such column
    unreadable_file: The file cannot be read
    workflow_cancelled: The nested run was cancelled
    workflow_failed: The nested run failed

- heading: Health
  about: '[Health](../health.md) says what to do about each issue.'
  codes:
    command_stuck: A command stays pending
    dead_items: The ledger has dead items
    drive_backpressure: A drive has too many unresolved items
    drive_blocked: A drive needs a person
    drive_degraded: A drive's source or destination is down
    drive_overdue: No worker takes a drive that is due
    service_down: No replica of a service answers
    uncertain_items: The ledger has uncertain items

- heading: The CLI
  about: Its own failures, as `--json` names them.
  codes:
    ambiguous_automation: The files hold several automations. Name one
    ambiguous_run: Several runs have an id that starts so
    check_failed: The demo's table is not as it should be
    failed: Any other failure
    interrupted: It was stopped by a signal
    invalid_reference: A `${env:NAME}` is malformed
    invalid_samples: A sample is malformed
    invalid_setting: '`PAWL_URL`, `PAWL_TOKEN` or `env.json` is not usable'
    invalid_yaml: The file is not YAML
    no_automation: The files hold no automation
    no_documents: The files hold no document
    no_server: Neither `PAWL_URL` nor `env.json` names a server
    spool_failed: The input cannot be kept in a temporary file
    unreadable_file: The file cannot be read
    unset_variable: A variable that a document names is not set
