import type { PhrasingContent, Root, RootContent, TableCell } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

function cellOf(source: string): TableCell {
  // The bar keeps a cell such as "# 1" from being read as a block.
  const [paragraph] = fromMarkdown(`|${source.trim()}`).children;
  const parts = paragraph?.type === 'paragraph' ? paragraph.children : [];
  const children = parts.map((node, index): PhrasingContent => {
    if (node.type === 'inlineCode') return { ...node, value: node.value.replace(/\\([|<\]])/g, '$1') };
    return node.type === 'text' && index === 0 ? { ...node, value: node.value.slice(1) } : node;
  });
  return { type: 'tableCell', children };
}

/** CommonMark has no tables, and reads the report's as paragraphs. */
function withTables(node: RootContent, markdown: string): RootContent {
  const source = markdown.slice(node.position?.start.offset, node.position?.end.offset);
  const [head = '', rule = '', ...body] = source.split('\n');
  if (node.type !== 'paragraph' || !head.startsWith('|') || !/^(\| *:?-+:? *)+\|$/.test(rule)) return node;
  const cellsOf = (line: string) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map(cellOf);
  return { type: 'table', children: [head, ...body].map((line) => ({ type: 'tableRow', children: cellsOf(line) })) };
}

/** The page makes elements of this tree, so no text of a model's is ever parsed as HTML. */
export function parseMarkdown(markdown: string): Root {
  return { type: 'root', children: fromMarkdown(markdown).children.map((node) => withTables(node, markdown)) };
}
