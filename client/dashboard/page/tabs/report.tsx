import type { Nodes, Root, Table } from 'mdast';
import { type ComponentChildren, h } from 'preact';
import { useLive } from '../live.js';
import { Loaded, Scroller, type TabProps } from '../parts.js';
import { pathOf } from '../route.js';
import { Picture } from './picture.js';

const TAGS: Partial<Record<Nodes['type'], string>> = {
  paragraph: 'p',
  blockquote: 'blockquote',
  listItem: 'li',
  emphasis: 'em',
  strong: 'strong',
  break: 'br',
  thematicBreak: 'hr',
};

/** A file named KEY.jpg is one of the build's screenshots, and comes from the ledger. No image's address is fetched. */
const SCREENSHOT = /^(?![a-z]+:|\/\/)(?:.*\/)?([\w-]+)\.jpg$/is;

const inside = (node: Nodes, build: string): ComponentChildren[] =>
  'children' in node ? node.children.map((child) => element(child, build)) : [];

function table({ children: [head, ...rows] }: Table, build: string): ComponentChildren {
  const cells = (row: typeof head, tag: string) =>
    h('tr', null, ...(row?.children ?? []).map((cell) => h(tag, null, ...inside(cell, build))));
  return (
    <Scroller label="Table">
      <table>
        <thead>{cells(head, 'th')}</thead>
        <tbody>{rows.map((row) => cells(row, 'td'))}</tbody>
      </table>
    </Scroller>
  );
}

/** Only the elements named here can come of a report. Raw HTML, like all else with a value, is shown as text. */
function element(node: Nodes, build: string): ComponentChildren {
  switch (node.type) {
    case 'heading':
      return h(`h${Math.min(6, node.depth + 1)}`, null, ...inside(node, build));
    case 'list':
      return h(node.ordered ? 'ol' : 'ul', null, ...inside(node, build));
    case 'inlineCode':
      return <code>{node.value}</code>;
    case 'code':
      return <pre>{node.value}</pre>;
    case 'table':
      return table(node, build);
    case 'link':
      return /^https?:\/\//i.test(node.url) ? (
        <a href={node.url} title={node.url} target="_blank" rel="noreferrer">
          {inside(node, build)}
        </a>
      ) : (
        inside(node, build)
      );
    case 'image': {
      const name = SCREENSHOT.exec(node.url)?.[1];
      return name ? <Picture build={build} name={name} alt={node.alt || 'Screenshot'} /> : node.alt;
    }
    default: {
      const tag = TAGS[node.type];
      return 'value' in node ? node.value : tag ? h(tag, null, ...inside(node, build)) : inside(node, build);
    }
  }
}

export function Report({ status }: TabProps) {
  const version = JSON.stringify({ ...status, budget: status.budget.spentUsd });
  return (
    <Loaded live={useLive<{ tree: Root }>(pathOf(status.id, 'report'), version)}>
      {({ tree }) => <article class="panel report">{element(tree, status.id)}</article>}
    </Loaded>
  );
}
