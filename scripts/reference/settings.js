import { getMetadataStorage } from 'class-validator';
import * as ts from 'typescript/ast';
import * as classes from '#host/settings';
import { parseFiles } from '../syntax.js';
import { code, table } from './markdown.js';

const READERS = {
  Settings: 'Every service',
  SettingsWithSecretKey: 'Intake, worker and sink',
  IntakeSettings: 'Intake',
  WorkerSettings: 'Worker',
};

export function settingsPage() {
  const declared = parseFiles(['libs/host/settings.ts'])[0].statements.filter(ts.isClassDeclaration);
  return [
    '# Settings',
    '`pawl serve` reads these from its environment. It refuses to start, and names the setting, if one is missing or malformed. ' +
      'Give plugins, limits and keys the same value in every service. [Monitoring](../monitoring.md) has the settings of tracing, ' +
      'and [Running locally](../local.md) those of `pawl dev`.',
    declared.map(({ name: { text: name }, members }) => [
      `## ${READERS[name] ?? name}`,
      table(
        ['Setting', 'Default', 'Must be', 'Meaning'],
        members.map((member) => row(Reflect.get(classes, name), member)),
      ),
    ]),
  ];
}

function row(Type, member) {
  const name = member.name.text;
  const meaning = ts.getTextOfJSDocComment(member.jsDoc?.[0].comment);
  if (!meaning)
    throw new Error(`The setting ${name} needs a comment, which becomes its entry in the reference.`);
  const fallback = new Type()[name];
  const rules = getMetadataStorage().getTargetValidationMetadatas(Type, '', true, false);
  const rule = rules.find(
    ({ propertyName, message }) => propertyName === name && typeof message === 'string',
  );
  const isRequired = member.postfixToken?.kind === ts.SyntaxKind.ExclamationToken;
  const shown = fallback ? code(fallback) : '';
  return [
    code(name),
    isRequired ? 'required' : shown,
    rule?.message.replace('$property must be ', ''),
    meaning,
  ];
}
