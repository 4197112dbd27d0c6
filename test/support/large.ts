import { change, long, submit, task, understood, write } from './script.js';

// A scripted large build: a shop whose checkout calls the endpoint of its catalogue.

export const BRIEF = `# Users

People who buy things.

# Features

## catalogue

The catalogue lists every product.
A product that is sold out
is shown last.

## checkout

An empty basket cannot be ordered.

# Scope

Both features, and no payments.
`;

const SECTIONS = {
  Overview: 'A shop. It is small.',
  Frontend: '',
  'Frontend/Layout': 'N/A: it is only an API.',
  'Frontend/Components': 'N/A: no pages.',
  'Frontend/State': 'N/A: no pages.',
  'Frontend/Styling': 'N/A: no pages.',
  Backend: '',
  'Backend/Services': 'One process.',
  'Backend/API': '- `GET /products` (provides: catalogue) (consumes: checkout)\n- `POST /orders` (provides: checkout)',
  'Backend/Persistence': 'One file.',
  'Data Model': '',
  'Data Model/Entities': 'Products and orders.',
  'Data Model/Migrations': 'Run at the start.',
  Security: '',
  'Security/Auth': 'A token.',
  'Security/Input Validation': 'By hand.',
  'Security/Secrets': 'N/A: there are none.',
  Infrastructure: '',
  'Infrastructure/Deployment': 'One host.',
  'Infrastructure/Caching': 'N/A: too small.',
  'Infrastructure/Background Jobs': 'N/A: none is needed.',
  'Infrastructure/Env Vars': '| Name | Service | Secret | Required |\n|---|---|---|---|\n| PORT | api | no | no |',
  Scope: 'The API.',
  'Out of Scope': 'Payments.',
};

/** A sound architecture, with these sections changed. Null leaves one out, with all below it. */
export const architecture = (changes = {}) =>
  Object.entries({ ...SECTIONS, ...changes })
    .filter(([path, body]) => body !== null && changes[path.split('/')[0]] !== null)
    .map(([path, body]) => `${path.replace(/[^/]+\//g, '#').replace(/^#*/, '#$& ')}\n\n${body}`.trim())
    .join('\n\n')
    .concat('\n');

export const decision = (more) => ({
  decision: 'Where is data kept?',
  chosen_approach: 'In one file.',
  rejected_alternatives: [
    { approach: 'A database server', reason: 'It is more to run.', revisit_criterion: 'Two processes write at once.' },
  ],
  ref: 'architecture.md#backend/persistence',
  ...more,
});

const placeIn = ({ text }, name) => new RegExp(`Write (\\S+/${name})`).exec(text)[1];

export const briefed =
  (brief = BRIEF, decisions = []) =>
  (request) => [write(placeIn(request, 'design-doc.md'), brief), submit({ decisions })];

export const designed =
  ({ text = architecture(), targets = {}, decisions = [] } = {}) =>
  (request) => [
    write(placeIn(request, 'architecture.md'), text),
    write(placeIn(request, 'quality-targets.json'), JSON.stringify(targets, null, 2)),
    submit({ decisions }),
  ];

export const designedTask = (id, feature, more) =>
  task(id, {
    features: [feature],
    quotes: [{ kind: 'business-rule', file: 'design-doc.md', line: 1, quote: 'An empty basket cannot be ordered.' }],
    refs: [{ ref: `design-doc.md#features/${feature}`, use: 'primary' }],
    ...more,
  });

export const finding = (description, more) => ({
  feature: 'checkout',
  description,
  files: ['src/F1.txt'],
  evidence: [{ file: 'src/app.txt', quote: 'three' }],
  severity: 'major',
  kind: 'code',
  ...more,
});

export const judged = (...findings) => submit({ summary: 'I looked.', findings });

/** Says that every feature works, and that only the conditions in `triggered` have come true. */
export const tried =
  ({ triggered = [], findings = [] } = {}) =>
  ({ text }) =>
    submit({
      summary: 'I ran it.',
      findings,
      features: ['catalogue', 'checkout'].map((feature) => ({ feature, works: true })),
      conditions: [...text.matchAll(/^- (D-\d-\d+\/\d):/gm)].map(([, condition]) => ({
        condition,
        triggered: triggered.includes(condition),
        reason: 'I saw it.',
        evidence: [{ file: 'src/app.txt', quote: 'three' }],
      })),
    });

export const LARGE = {
  intake: understood({ size: 'large' }),
  researcher: submit({ findings: [] }),
  product: briefed(),
  architect: designed(),
  planner: submit({ tasks: [designedTask('A', 'checkout', { features: ['catalogue', 'checkout'] })] }),
  implementer: ({ task: id }) => change({ [`src/${id}.txt`]: long(id).slice(0, 20) }),
  auditor: submit({ verdict: 'approve', advice: 'It is sound.' }),
  reality: tried(),
  judge: judged(),
};
