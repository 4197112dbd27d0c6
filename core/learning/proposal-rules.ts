import { CLASSES, type ProposalClass } from '../../workflows/schemas/learning.js';
import { listAll } from '../ecosystems/index.js';
import { isDependencyFile } from '../ecosystems/paths.js';

const STRUCTURAL_PATH =
  /(^|\/)(api|schemas?|contracts?|openapi[^/]*)(\/|\.|$)|\.(proto|graphql|d\.ts)$|^workflows\/(build\.ts|ports\.ts|index\.ts|phases)|^activities\/(roles\/|agent\/(run-tools|brief|head-start))|^client\/(index|options|nightyard)\.ts/;
const STRUCTURAL_WORDS =
  /\b(add|remove|drop|delete|rename|merge|split|replace|change)\w*\b[^.\n]{0,60}\b(phases?|roles?|contracts?|architecture|public (api|interface))\b/i;

const CLIENTS = listAll(({ registries }) => registries?.clients).join('|');

/** What a SAFE change must not touch, by its paths and by its words. */
const SENSITIVE: [what: string, path: Pick<RegExp, 'test'>, words: RegExp][] = [
  [
    'a dependency',
    { test: isDependencyFile },
    new RegExp(`\\b(dependenc(y|ies)|upgrade|(${CLIENTS}) (install|add|get) \\w)`, 'i'),
  ],
  ['data', /migrat|\.sql$|(^|\/)(db|data|ledger|fixtures)\//i, /\b(migrations?|drop table|delete from|rm -rf)\b/i],
  [
    'a security setting',
    /auth|secret|sandbox|permission|guard|settings|(^|\/)\.|nightyard\.json$/i,
    /\b(auth(enticat|ori[sz])\w*|secrets?|passwords?|credentials?|sandbox|permissions?|sudo|curl|wget)\b/i,
  ],
  [
    'an interface',
    /\.(tsx|jsx|vue|svelte|html|css)$|(^|\/)(index\.\w+$|cli\/|bin\/|routes?[/.])/,
    /\b(endpoints?|command-line flags?)\b/i,
  ],
  ['workflow code, which old histories must replay', /^workflows\//, /(?!)/],
  [
    "one of Nightyard's own guards",
    /^(core\/(ecosystems|git|learning\/proposal-rules|meter|models|proof|workspace)|activities\/(agent|checks|outside|runtime)|client\/self-review|worker)[/.]/,
    /(?!)/,
  ],
];

/** Classifies a change without a model. A SAFE one is built inside exactly these files, so its class holds for its diff too. */
export function classify(text: string, files: string[]): { class: ProposalClass; why: string } {
  if (files.some((path) => STRUCTURAL_PATH.test(path)) || STRUCTURAL_WORDS.test(text))
    return { class: 'DECISION', why: 'It changes a structure or a contract.' };
  if (files.length === 0 || files.some((path) => /[*?{[]|\.\./.test(path) || !/\.\w+$/.test(path)))
    return { class: 'RISKY', why: 'It is not confined to named files.' };
  const [touched] =
    SENSITIVE.find(([, path, words]) => files.some((file) => path.test(file)) || words.test(text)) ?? [];
  return touched
    ? { class: 'RISKY', why: `It touches ${touched}.` }
    : { class: 'SAFE', why: 'It is one commit in named files, which can be reverted.' };
}

export const isStricter = (wanted: ProposalClass, present: ProposalClass): boolean =>
  CLASSES.indexOf(wanted) > CLASSES.indexOf(present);
