const r = String.raw;

export const CUSTOM_TYPES = `
  create type mood as enum ('sad', 'so, "so"', 'NULL');
  create domain positive as int check (value > 0);
  create domain document as jsonb;
  create domain pair as int[];
  create type address as (street text, number positive, tags text[], since timestamptz, extra jsonb);
  create type person as (name text, home address, moods mood[])`;

/** Values in Postgres's text, for each type. */
export const VALUES = {
  bool: ['t', 'f'],
  int2: ['-32768', '0'],
  int8: ['9223372036854775807', '-9007199254740993', '1'],
  numeric: [
    'NaN',
    'Infinity',
    '-Infinity',
    '1.10',
    '0.000000001',
    '123456789012345678901234567890.123456789',
  ],
  'numeric(8,3)': ['10.000', '-0.001'],
  float4: ['NaN', '-Infinity', '-0', '1.1754944e-38', '0.1'],
  float8: ['Infinity', '-0', '0.30000000000000004', '5e-324', '1.7976931348623157e308', '1e15', '1e21'],
  money: ['-92233720368547758.08', '1234.5'],
  text: ['', 'NULL', '\ufeffstarts with a mark', 'a "b" \\ \n\t😀', '{"$json":null}', '10.0'],
  'char(4)': ['a', ''],
  '"char"': ['x'],
  bytea: [r`\x`, r`\x00ff5c27`],
  uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  date: ['2024-02-03', 'infinity', '0044-03-15 BC', '0001-02-03', '12345-01-02'],
  timestamp: ['2024-02-03 04:05:06.000001', '-infinity', '0044-03-15 12:00:00 BC'],
  timestamptz: ['2024-02-03 04:05:06.999999+05:45', 'infinity', '0044-03-15 12:00:00+00 BC', '1890-01-01+00'],
  time: ['24:00:00', '00:00:00.000001'],
  timetz: ['04:05:06+05:45'],
  interval: ['P-1Y-2M3DT-4H-5M-6.000007S', 'PT0S', 'P1M-1D', 'PT100000H'],
  json: ['null', '"null"', '{"b":1.0,"a":[null]}', '1e400', '"text"'],
  jsonb: [
    'null',
    '""',
    '"{}"',
    '1.50',
    'false',
    '[]',
    '{"$json": null}',
    '{"$json": 1}',
    '{"__proto__": 1e30}',
  ],
  document: ['null', '"text"', '{"a": 1}'],
  xml: ['<a b="c">d</a>'],
  mood: ['so, "so"', 'NULL'],
  positive: ['7'],
  pair: ['{1,2}'],
  'int8[]': ['{}', '{1,NULL,9223372036854775807}', '{{1,2},{3,NULL}}', '[0:1]={1,2}'],
  'text[]': [r`{"",NULL,"NULL","a,b","{c}","\"\\"," d "}`, '{{a},{NULL}}'],
  'float8[]': ['{NaN,-0,0.1}'],
  'bytea[]': [r`{"\\x00",NULL}`],
  'timestamptz[]': ['{"2024-02-03 04:05:06+00",infinity}'],
  'jsonb[]': [r`{"{\"a\": 1}","\"b\"",1,NULL}`, '{"null",NULL}', '{"[1]","[2]"}'],
  'mood[]': ['{sad,"NULL",NULL}'],
  'pair[]': ['{"{1,2}","{3}"}'],
  'box[]': ['{(1,1),(0,0);(3,3),(2,2)}'],
  address: ['(,,,,)', r`("",1,"{a,""b c""}","2024-02-03 04:05:06+00","{""a"": ""\\\\""}")`, '(a,,,,null)'],
  'address[]': ['{"(a,1,,,)",NULL,"(,,,,null)"}'],
  person: ['("(a), b","(c,2,{d},,1)",{sad})'],
  int4range: ['empty', '[1,5)', '(,)'],
  tstzrange: ['["2024-02-03 04:05:06+01",infinity]'],
  datemultirange: ['{[2024-02-03,2024-03-02),[2025-01-02,)}'],
  inet: ['10.0.0.1/8', '::1'],
  macaddr: ['08:00:2b:01:02:03'],
  'bit(3)': ['010'],
  varbit: ['', '0010'],
  point: ['(0.1,0.30000000000000004)'],
  tsvector: ["'a b':1 c:2A"],
  int2vector: ['1 2'],
  pg_lsn: ['16/B374D848'],
};

const lists = Object.values(VALUES);

/** A column `c0`, `c1`, … for each type. */
export const TYPED_COLUMNS = Object.keys(VALUES)
  .map((type, index) => `c${index} ${type}`)
  .join(', ');

/** Rows for those columns, with every value, and at last with none. */
export const TYPED_ROWS = Array.from(
  { length: Math.max(...lists.map(({ length }) => length)) + 1 },
  (_, row) => lists.map((values) => values[row] ?? null),
);
