import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { API, formatDiagnostics } from 'typescript/sync';
import { schemasOfTypes } from './type-schemas.js';

const WIRE_TYPES = 'apps/intake/openapi/wire-types.ts';
const GENERATED = 'dist/apps/intake/openapi/generated.json';

/** Writes what is made from types: the declarations of the package's exports, and the schemas of the API's answers. */
export function buildTypes() {
  const { exports, version, description } = JSON.parse(readFileSync('package.json', 'utf8'));
  const entries = Object.values(exports).flatMap(
    ({ types }) => types?.replace(/^\.\/dist\/(.*)\.d\.ts$/, '$1.ts') ?? [],
  );
  using compiler = new API();
  const { options } = compiler.parseConfigFile('tsconfig.json');
  const program = compiler.createProgram([...entries, WIRE_TYPES], {
    ...options,
    declaration: true,
    emitDeclarationOnly: true,
    noCheck: true,
  });
  const { diagnostics } = program.emit();
  if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics, program));

  const { checker } = program.getProject();
  const types = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(WIRE_TYPES)));
  const schemas = schemasOfTypes(checker, types, '#/components/schemas/');
  mkdirSync(dirname(GENERATED), { recursive: true });
  writeFileSync(GENERATED, JSON.stringify({ info: { version, description }, schemas }));
}
