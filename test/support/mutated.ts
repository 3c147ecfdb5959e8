import * as fc from 'fast-check';

/** Valid text with a few characters taken out, put in or replaced, which reaches deeper into a parser than noise does. */
export function mutated(texts, alphabet) {
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...alphabet));
  return fc.tuple(texts, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([text, edits]) =>
    edits.reduce((edited, [place, cut, put]) => {
      const at = place % (edited.length + 1);
      return edited.slice(0, at) + put + edited.slice(at + cut);
    }, text),
  );
}
