import { acceptCompletion, autocompletion, type CompletionContext } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { unifiedMergeView } from '@codemirror/merge';
import { EditorState } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from 'react';
import { type Knowledge, suggest } from './completion.js';

export interface Mark {
  offset: number;
  severity: 'error' | 'warning';
  message: string;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: 'var(--accent)' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: [tags.comment, tags.punctuation], color: 'var(--muted)' },
]);

const basics = (label: string, isReadOnly: boolean) => [
  lineNumbers(),
  highlightSpecialChars(),
  yaml(),
  syntaxHighlighting(COLOURS),
  EditorView.lineWrapping,
  EditorState.readOnly.of(isReadOnly),
  EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
];

interface Props {
  text: string;
  /** For this very text. While there are none, those of the last text move along with the edits. */
  marks?: Mark[];
  knowledge: Knowledge;
  isReadOnly: boolean;
  onChange: (text: string) => void;
  ref: Ref<{ goTo(offset: number): void }>;
}

/** Tab takes a completion and otherwise leaves the editor, so the keyboard is never trapped in it. */
export function YamlEditor({ text, marks, knowledge, isReadOnly, onChange, ref }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const firstText = useEffectEvent(() => text);
  const complete = useEffectEvent((context: CompletionContext) =>
    context.explicit || context.matchBefore(/[\w.?]|: /)
      ? suggest(context.state.doc.toString(), context.pos, knowledge)
      : null,
  );

  useEffect(() => {
    const extensions = [
      basics('Document', isReadOnly),
      history(),
      lintGutter(),
      autocompletion({ override: [(context) => complete(context)], icons: false }),
      keymap.of([{ key: 'Tab', run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
    ];
    const made = (view.current = new EditorView({ parent: box.current!, doc: firstText(), extensions }));
    return () => made.destroy();
  }, [isReadOnly]);

  useEffect(() => {
    const { state } = view.current!;
    if (state.doc.toString() !== text)
      view.current!.dispatch({ changes: { from: 0, to: state.doc.length, insert: text } });
  }, [text]);

  useEffect(() => {
    if (!marks) return;
    const { state } = view.current!;
    const diagnostics = marks.map(({ offset, ...mark }) => {
      const from = Math.min(offset, state.doc.length);
      return { ...mark, from, to: state.doc.lineAt(from).to };
    });
    view.current!.dispatch(setDiagnostics(state, diagnostics));
  }, [marks]);

  useImperativeHandle(ref, () => ({
    goTo(offset) {
      view.current!.dispatch({
        selection: { anchor: Math.min(offset, view.current!.state.doc.length) },
        scrollIntoView: true,
      });
      view.current!.focus();
    },
  }));

  return <div ref={box} className="yaml" />;
}

export function Diff({ before, after }: { before: string; after: string }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const merge = unifiedMergeView({
      original: before,
      mergeControls: false,
      collapseUnchanged: { margin: 4 },
    });
    const view = new EditorView({
      parent: box.current!,
      doc: after,
      extensions: [basics('Changes', true), merge],
    });
    return () => view.destroy();
  }, [before, after]);
  return <div ref={box} className="yaml diff panel" />;
}
