export type Path = (string | number)[];

/** Something wrong at a place in a document. A warning does not stop an apply. */
export interface Finding {
  path: Path;
  code: string;
  message: string;
  warning?: true;
}

export function within(prefix: Path, findings: readonly Finding[]): Finding[] {
  return findings.map((finding) => ({ ...finding, path: [...prefix, ...finding.path] }));
}

export function describePath(path: Path): string {
  return path.map((step, i) => (typeof step === 'number' ? `[${step}]` : i ? `.${step}` : step)).join('');
}

export function describeFinding({ path, message }: Pick<Finding, 'path' | 'message'>): string {
  return path.length > 0 ? `${describePath(path)}: ${message}` : message;
}
