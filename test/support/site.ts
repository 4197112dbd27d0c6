import { STATES } from '../../workflows/schemas/surface.js';
import { PROJECT } from './repo.js';

// A small site with a dev server, whose pages need a sign-in.

export const page = (body) =>
  `<!doctype html><html lang="en"><title>Shed</title><meta name="viewport" content="width=device-width"><main>${body}</main></html>\n`;

const SERVER = `
const { existsSync, readFileSync } = require('node:fs');
require('node:http').createServer(({ url, headers }, response) => {
  const file = 'public' + url.replace(/\\?.*/, '').replace(/\\/$/, '/index.html');
  if (url !== '/login.html' && headers.cookie !== 'key=open-sesame-123') return response.writeHead(302, { location: '/login.html' }).end();
  if (!existsSync(file)) return response.writeHead(404).end();
  response.writeHead(200, { 'content-type': 'text/html' }).end(readFileSync(file));
}).listen(4173);
`;

export const SITE = {
  ...PROJECT,
  'package.json': JSON.stringify({ scripts: { dev: 'node server.js' } }),
  'server.js': SERVER,
  'public/index.html': page('<h1>Shed</h1>'),
  'public/login.html': page(
    `<label>Password <input></label><button onclick="document.cookie = 'key=' + document.querySelector('input').value; location = '/'">Enter</button>`,
  ),
};

export const contract = (file, { states = [], ...more } = {}) => ({
  surface: 'The list',
  file,
  inputs: ['A search'],
  outputs: ['The tools'],
  data: [],
  operations: ['find a tool'],
  states,
  absentStates: STATES.filter((name) => !states.some(({ state }) => state === name)),
  modality: { primary: 'Text', fallback: 'none' },
  validation: { client: 'none', server: 'none', storage: 'none', sanitising: 'Escaped', permissions: 'Members' },
  trace: { schema: 'none', endpoint: 'GET /tools', component: file, test: 'none' },
  ...more,
});
