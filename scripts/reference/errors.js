import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import * as ts from 'typescript/ast';
import { parse } from 'yaml';
import { descendants, parseFiles } from '../syntax.js';
import { code, table } from './markdown.js';

const MEANINGS = 'scripts/reference/error-meanings.yaml';
const SOURCES = [
  'libs/**/*.ts',
  'apps/{cli,intake,dispatcher,worker,sink}/**/*.ts',
  '!**/*.test.ts',
  '!libs/testing',
];

/** The codes and their statuses come from the source. It fails unless exactly those have a meaning. */
export function errorsPage() {
  const groups = parse(readFileSync(MEANINGS, 'utf8'));
  const nodes = parseFiles(globSync(SOURCES)).flatMap((tree) => [...descendants(tree)]);
  const uses = findUses(nodes);
  const described = groups.flatMap(({ codes }) => Object.keys(codes));
  const written = new Set([
    ...nodes.filter(ts.isStringLiteral).map(({ text }) => text),
    ...nodes.filter(ts.isTemplateHead).map(({ text }) => `${text}…`),
  ]);
  const faults = [
    ...uses
      .filter(({ name }) => !described.includes(name))
      .map(({ name, file }) => `add ${name}, from ${file}`),
    ...described.filter((name) => !written.has(name)).map((name) => `remove ${name}`),
  ];
  if (faults.length > 0) throw new Error(`In ${MEANINGS}:\n${[...new Set(faults)].join('\n')}`);

  const statusOf = (name) =>
    [...new Set(uses.flatMap((use) => (use.name === name && use.status) || []))]
      .sort((a, b) => a - b)
      .join(', ');
  return [
    '# Error codes',
    'Codes are stable. The message that comes with one names the particulars, and says what to do. Plugins add their own.',
    groups.map(({ heading, about, codes, hasStatus }) => [
      `## ${heading}`,
      about,
      table(
        ['Code', 'Status', 'Meaning'],
        Object.keys(codes)
          .sort()
          .map((name) => [code(name), hasStatus && statusOf(name), codes[name]]),
      ),
    ]),
  ];
}

/** Codes stand in objects as `code`, and in calls as the argument for a parameter of that name. */
function findUses(nodes) {
  const makers = new Map();
  for (const node of nodes.filter(({ parameters }) =>
    parameters?.some(({ name }) => name.getText() === 'code'),
  )) {
    const owner = node.name ? node : node.parent;
    const scope =
      ts.getCombinedModifierFlags(owner) & ts.ModifierFlags.Export ? '' : node.getSourceFile().fileName;
    makers.set(
      scope + owner.name?.getText(),
      node.parameters.map(({ name }) => name.getText()),
    );
  }
  return nodes.flatMap((node) => {
    const file = node.getSourceFile().fileName;
    const maker = ts.isCallOrNewExpression(node) ? (node.expression.name ?? node.expression).getText() : '';
    const parameters = makers.get(file + maker) ?? makers.get(maker) ?? [];
    const parts = Object.fromEntries(
      ts.isObjectLiteralExpression(node)
        ? node.properties.map(({ name, initializer }) => [name?.text, initializer])
        : parameters.map((name, index) => [name, node.arguments?.[index]]),
    );
    const status = Number(parts.status?.text);
    return literalsOf(parts.code)
      .filter((name) => /^[a-z_]+$/.test(name))
      .map((name) => ({ name, file, status }));
  });
}

function literalsOf(node) {
  if (node && ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(literalsOf);
  return node && ts.isStringLiteral(node) ? [node.text] : [];
}
