import { fileURLToPath } from 'node:url';

export const ACP_AGENT = fileURLToPath(new URL('acp-agent.mjs', import.meta.url));

/** The options of a build whose implementer is the scripted outside agent, started with these arguments. */
export const outsideAgent = (...args) => ({
  agent: 'scripted',
  agents: { scripted: { command: [process.execPath, ACP_AGENT, ...args] } },
  model: 'm',
  price: '1,2',
});
