import {
  IsIn,
  IsInt,
  IsOptional,
  IsString,
  Length,
  Matches,
  Max,
  Min,
  ValidateBy,
  validateSync,
} from 'class-validator';
import { isDuration } from '#documents/domain/duration';
import { LIMITS } from '#documents/domain/limits';

function IsUrlOf(...protocols: string[]): PropertyDecorator {
  const isUrl = (url: string) => URL.canParse(url) && protocols.includes(new URL(url).protocol);
  const validate = (value: unknown) =>
    typeof value === 'string' && value.split(/,\s*(?=\w+:\/\/)/).every(isUrl);
  return ValidateBy(
    { name: 'isUrlOf', validator: { validate } },
    { message: `$property must be a URL that starts with ${protocols[0]}//` },
  );
}

export function IsWholeNumber(min: number, max: number): PropertyDecorator {
  const options = { message: `$property must be a whole number from ${min} to ${max}` };
  return (target, key) => {
    for (const decorate of [IsInt(options), Min(min, options), Max(max, options)]) decorate(target, key);
  };
}

function IsSecretKey(): PropertyDecorator {
  return Length(32, undefined, { message: '$property must be 32 or more random characters' });
}

/**
 * What every service reads from its environment. A number as the default makes the setting numeric. The comment of
 * each setting is its entry in the reference.
 */
export class Settings {
  /** Pawl's own Postgres. */
  @IsUrlOf('postgres:', 'postgresql:')
  PAWL_DATABASE_URL!: string;

  /** Parameters to set in `PAWL_DATABASE_URL`, for when something else writes that URL. */
  @Matches(/^(\w+=[^&]+(&\w+=[^&]+)*)?$/, {
    message: '$property must be like sslmode=verify-full&sslrootcert=/ca.crt',
  })
  PAWL_DATABASE_PARAMETERS = '';

  /** The services' login to NATS, with `tls://` for TLS. For a cluster, several with commas between. */
  @IsUrlOf('nats:', 'tls:')
  PAWL_NATS_URL!: string;

  /** The port for HTTP. 0 picks a free one. */
  @IsWholeNumber(0, 65_535)
  PAWL_PORT = 7295;

  /** Where HTTP is served. It is plain HTTP, so put TLS in front of intake. */
  @Matches(/^[\w.:-]+$/, { message: '$property must be an address or a host name' })
  PAWL_HOST = '0.0.0.0';

  /** Logs are JSON lines on standard output. */
  @IsIn(['debug', 'info', 'warn', 'error'], { message: '$property must be debug, info, warn or error' })
  PAWL_LOG_LEVEL = 'info';

  /** The NATS servers that keep a copy of each stream that is created from now on. */
  @IsWholeNumber(1, 5)
  PAWL_STREAM_REPLICAS = 1;

  /** Plugin modules, with commas between. */
  @IsString()
  PAWL_PLUGINS = '';

  /** `max_row_bytes`: an event, or a mapped record. It has to fit one NATS message, so it can only be lowered. */
  @IsWholeNumber(1024, LIMITS.rowBytes)
  PAWL_MAX_ROW_BYTES = LIMITS.rowBytes;

  /** `max_request_bytes`: the body of an append or an apply. */
  @IsWholeNumber(1024, 4 * LIMITS.requestBytes)
  PAWL_MAX_REQUEST_BYTES = LIMITS.requestBytes;

  /** `destination_slots_per_item`: the elements that `transform.each` may give for one item. */
  @IsWholeNumber(1, 10_000)
  PAWL_DESTINATION_SLOTS_PER_ITEM = LIMITS.slotsPerItem;

  /** `prepared_bytes_per_item`: the answer of `transform.call`, the output of a step, and a record of a model. */
  @IsWholeNumber(1024, LIMITS.rowBytes)
  PAWL_PREPARED_BYTES_PER_ITEM = LIMITS.preparedBytes;

  /** `max_json_depth`: how deeply JSON may nest. */
  @IsWholeNumber(16, LIMITS.jsonDepth)
  PAWL_MAX_JSON_DEPTH = LIMITS.jsonDepth;

  /** How long history stays: resolved ledger rows, command outcomes, finished runs, the console's charts and a deleted sync's receipts. */
  @ValidateBy(
    { name: 'isDuration', validator: { validate: isDuration } },
    { message: '$property must be a duration such as 30d' },
  )
  PAWL_RETENTION = '30d';
}

/** For the services that handle connections. */
export class SettingsWithSecretKey extends Settings {
  /** Encrypts connections and webhook secrets. If it is lost, apply those again. */
  @IsSecretKey()
  PAWL_SECRET_KEY!: string;

  /** While the key is rotated: the coming one. It only opens. */
  @IsOptional()
  @IsSecretKey()
  PAWL_NEXT_SECRET_KEY: string | undefined;

  /** While the key is rotated: the outgoing one. It only opens, and intake seals its values anew. */
  @IsOptional()
  @IsSecretKey()
  PAWL_PREVIOUS_SECRET_KEY: string | undefined;
}

export class IntakeSettings extends SettingsWithSecretKey {
  /** Required while there is no operator. It then becomes the token of the principal `operator`. */
  @IsOptional()
  @Matches(/^[\x21-\x7e]{24,}$/, {
    message: '$property must be 24 or more random characters, without spaces',
  })
  PAWL_BOOTSTRAP_TOKEN: string | undefined;
}

export class WorkerSettings extends SettingsWithSecretKey {
  /** The drives that it runs at once. More than that take turns. */
  @IsWholeNumber(1, 1000)
  PAWL_WORKER_SLOTS = 32;

  /** The workflow runs that it holds at once. */
  @IsWholeNumber(1, 10_000)
  PAWL_WORKER_RUNS = 1000;

  /** What it works on: the rounds of automations, the runs of workflows, or both. */
  @Matches(/^(rounds|runs)(, ?(rounds|runs))?$/, {
    message: '$property must be rounds, runs, or rounds,runs',
  })
  PAWL_WORKER_ROLES = 'rounds,runs';
}

/** Throws an error that names each bad setting, and never shows its value. */
export function readSettings<T extends Settings>(Type: new () => T, environment = process.env): T {
  const settings = new Type();
  for (const [name, fallback] of Object.entries(settings)) {
    const given = environment[name];
    if (given) Reflect.set(settings, name, typeof fallback === 'number' ? Number(given) : given);
  }
  const faults = validateSync(settings, { stopAtFirstError: true }).map(
    ({ property, value, constraints }) => {
      const rule = Object.values(constraints ?? {}).join('');
      return value === undefined ? `${property} is not set: it${rule.slice(property.length)}` : rule;
    },
  );
  if (faults.length > 0) throw new Error(faults.join('\n'));
  settings.PAWL_DATABASE_URL = withParameters(settings.PAWL_DATABASE_URL, settings.PAWL_DATABASE_PARAMETERS);
  return settings;
}

function withParameters(text: string, parameters: string): string {
  if (!parameters) return text;
  const url = new URL(text);
  for (const [name, value] of new URLSearchParams(parameters)) url.searchParams.set(name, value);
  return url.href;
}
