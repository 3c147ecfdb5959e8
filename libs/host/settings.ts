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
  return ValidateBy({
    name: 'isUrlOf',
    validator: {
      validate: (value: unknown) => typeof value === 'string' && value.split(/,\s*(?=\w+:\/\/)/).every(isUrl),
      defaultMessage: () => `$property must be a URL that starts with ${protocols[0]}//`,
    },
  });
}

export function IsWholeNumber(min: number, max: number): PropertyDecorator {
  const options = { message: `$property must be a whole number from ${min} to ${max}` };
  return (target, key) => {
    for (const decorate of [IsInt(options), Min(min, options), Max(max, options)]) decorate(target, key);
  };
}

/** What every service reads from its environment. A number as the default makes the setting numeric. */
export class Settings {
  @IsUrlOf('postgres:', 'postgresql:')
  PAWL_DATABASE_URL!: string;

  @IsUrlOf('nats:', 'tls:')
  PAWL_NATS_URL!: string;

  @IsWholeNumber(0, 65_535)
  PAWL_PORT = 7295;

  @Matches(/^[\w.:-]+$/, { message: '$property must be an address or a host name' })
  PAWL_HOST = '0.0.0.0';

  @IsIn(['debug', 'info', 'warn', 'error'])
  PAWL_LOG_LEVEL = 'info';

  @IsWholeNumber(1, 5)
  PAWL_STREAM_REPLICAS = 1;

  @IsString()
  PAWL_PLUGINS = '';

  /** A record has to fit one NATS message together with its source, so this can only be lowered. */
  @IsWholeNumber(1024, LIMITS.rowBytes)
  PAWL_MAX_ROW_BYTES = LIMITS.rowBytes;

  @IsWholeNumber(1024, 4 * LIMITS.requestBytes)
  PAWL_MAX_REQUEST_BYTES = LIMITS.requestBytes;

  @IsWholeNumber(1, 10_000)
  PAWL_DESTINATION_SLOTS_PER_ITEM = LIMITS.slotsPerItem;

  @IsWholeNumber(1024, LIMITS.rowBytes)
  PAWL_PREPARED_BYTES_PER_ITEM = LIMITS.preparedBytes;

  @IsWholeNumber(16, LIMITS.jsonDepth)
  PAWL_MAX_JSON_DEPTH = LIMITS.jsonDepth;

  @ValidateBy(
    { name: 'isDuration', validator: { validate: isDuration } },
    { message: '$property must be a duration such as 30d' },
  )
  PAWL_RETENTION = '30d';
}

/** For the services that handle connections. */
export class SettingsWithSecretKey extends Settings {
  @Length(32, undefined, { message: '$property must be 32 or more random characters' })
  PAWL_SECRET_KEY!: string;
}

export class IntakeSettings extends SettingsWithSecretKey {
  @IsOptional()
  @Matches(/^[\x21-\x7e]{24,}$/, {
    message: '$property must be 24 or more random characters, without spaces',
  })
  PAWL_BOOTSTRAP_TOKEN: string | undefined;
}

export class WorkerSettings extends SettingsWithSecretKey {
  @IsWholeNumber(1, 1000)
  PAWL_WORKER_SLOTS = 32;
  @IsWholeNumber(1, 10_000) PAWL_WORKER_RUNS = 1000;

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
  return settings;
}
