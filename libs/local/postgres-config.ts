import { LOOPBACK } from './ports.js';

export const ADMIN_ROLE = 'postgres';
/** Each of these two roles owns the database of the same name. */
export const PAWL_ROLE = 'pawl';
export const SCRATCH_ROLE = 'scratch';

/** No rule names `replication`, so logical replication is open to the scratch role and a standby is not. */
export const ACCESS_RULES = [
  `host all ${ADMIN_ROLE} ${LOOPBACK}/32 scram-sha-256\n`,
  `host sameuser all ${LOOPBACK}/32 scram-sha-256\n`,
].join('');

/** Given on the command line, so that an older folder gets the current values. */
export function postgresArguments(port: number, clusterName: string): string[] {
  const settings = {
    cluster_name: clusterName,
    listen_addresses: LOOPBACK,
    port,
    // A socket's path is limited to about 100 bytes, which a deep folder exceeds.
    unix_socket_directories: '',
    password_encryption: 'scram-sha-256',
    fsync: 'on',
    synchronous_commit: 'on',
    full_page_writes: 'on',
    max_connections: 200,
    shared_buffers: '256MB',
    max_wal_size: '2GB',
    wal_level: 'logical',
    // A forgotten replication slot must not fill the disk.
    max_slot_wal_keep_size: '4GB',
    // A private install leaves out LLVM, which is larger than Postgres itself.
    jit: 'off',
    logging_collector: 'off',
    log_line_prefix: '%m [%p] ',
    // A refused page would otherwise be logged with all its records.
    log_min_error_statement: 'panic',
  };
  return Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
}
