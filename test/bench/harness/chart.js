import { scoreText } from './tables.js';

const [PANEL, LABEL, LONGEST_BAR, LINE, MARGIN] = [440, 112, 230, 20, 16];
const COLOURS = { pawl: '#0969da', peer: '#8c959f', limit: '#d0d7de' };

const text = (x, y, content, more = '') =>
  `<text x="${x}" y="${y}"${more}>${content.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;

/** An SVG with a panel of bars for each workload, two abreast. Each has its own scale, which starts at zero. */
export function chartOf(workloads) {
  const parts = [];
  let top = MARGIN;
  for (let first = 0; first < workloads.length; first += 2) {
    const pair = workloads.slice(first, first + 2);
    for (const [column, workload] of pair.entries())
      parts.push(
        `<g transform="translate(${MARGIN + column * PANEL} ${top})">`,
        ...panelOf(workload),
        '</g>',
      );
    top += (Math.max(...pair.map(({ sides }) => sides.length)) + 2) * LINE;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${2 * PANEL + MARGIN} ${top}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">`,
    '<title>Pawl beside its peers and the bare limit</title>',
    '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    ...parts,
    '</svg>\n',
  ].join('\n');
}

function panelOf({ title, sides }) {
  const valueOf = ({ p50, median }) => p50 ?? median;
  const largest = Math.max(...sides.map(valueOf));
  const bold = ' font-weight="600"';
  const barOf = (side, index) => {
    const [y, width] = [(index + 1) * LINE, Math.max(1, Math.round((valueOf(side) / largest) * LONGEST_BAR))];
    const weight = side.role === 'pawl' ? bold : '';
    return [
      text(0, y + 12, side.name, weight),
      `<rect x="${LABEL}" y="${y}" width="${width}" height="15" fill="${COLOURS[side.role]}"/>`,
      text(LABEL + width + 6, y + 12, scoreText(side), weight),
    ];
  };
  return [
    text(0, 12, sides[0]?.p50 ? `${title} (p50, less is better)` : title, bold),
    ...sides.flatMap(barOf),
  ];
}
