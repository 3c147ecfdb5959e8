import { isJsonObject, type Json, type JsonObject } from 'pawl/client';
import { isScalar, parseDocument, visit } from 'yaml';
import { type Fill, type ReadDocument, readYaml, type Slip } from '#client/yaml/read';
import { yamlTreeOf } from '#client/yaml/write';

export type Reading =
  { document: ReadDocument & { value: JsonObject }; slips?: never } | { document?: never; slips: Slip[] };

const FORMAT = { lineWidth: 0, flowCollectionPadding: false };

export function textOf(value: Json): string {
  const tree = yamlTreeOf(value);
  visit(tree, {
    Seq: (_key, list) =>
      void (list.flow = list.items.every(
        (item) => isScalar(item) && /^[\w.-]{1,24}$/.test(String(item.value)),
      )),
  });
  return tree.toString(FORMAT);
}

const refuseVariables: Fill = (text, refuse) => {
  if (text.includes('${env:'))
    refuse('unset_variable', 'Only the CLI fills in ${env:NAME}. Write the value itself here.');
  return text;
};

/** The editor's text as one document, or what keeps it from being one. */
export function readText(text: string): Reading {
  const {
    documents: [first, second],
    slips,
  } = readYaml(text, refuseVariables);
  const slip = (offset: number, message: string) => ({
    slips: [{ offset, code: 'invalid_document', message }],
  });
  if (slips.length > 0) return { slips };
  if (!first || !isJsonObject(first.value)) return slip(0, 'Write a document, with a kind and a name.');
  if (second)
    return slip(
      second.root.range?.[0] ?? 0,
      'The editor takes one document at a time. Apply several with: pawl apply -f',
    );
  return { document: { ...first, value: first.value } };
}

/** The text with these fields in `transform.map`. Its comments and its other numbers stay as they were written. */
export function withMapped(text: string, fields: Record<string, string>): string {
  const tree = parseDocument(text, { schema: 'failsafe' });
  for (const path of [['transform'], ['transform', 'map']]) {
    if (isScalar(tree.getIn(path, true))) tree.setIn(path, tree.createNode({}));
  }
  for (const [field, expression] of Object.entries(fields))
    tree.setIn(['transform', 'map', field], expression);
  return tree.toString(FORMAT);
}
