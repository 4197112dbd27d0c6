import { Home } from '../../core/config/home.js';
import { readSecrets, SERVICE } from '../../core/config/secrets.js';
import { Installation } from '../installation.js';
import { ensureStack } from './control.js';

// What the service runs at login. Its one argument is the home, which holds the rest of its environment. It starts the
// stack and ends, and the supervisor does all restarting, so no service manager can undo `down` or fight an upgrade.

const [, , root = ''] = process.argv;
const { variables } = readSecrets(new Home(root), SERVICE);
if (!variables.NIGHTYARD_HOME) throw new Error(`${root} has no service. \`nightyard service install\` sets it up.`);
await ensureStack(new Installation(variables), console.log, { upgrade: false });
