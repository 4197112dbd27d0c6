// Evaluates a Seatbelt profile on any system, by the rules that Apple's is known to follow. It shows what a profile says,
// and not that macOS accepts it.

function parse(profile) {
  const open = [[]];
  for (const [token] of profile.matchAll(/#"[^"]*"|"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/g)) {
    if (token === '(') open.push([]);
    else if (token === ')') open.at(-2).push(open.pop());
    else if (token.startsWith('#"')) open.at(-1).push(new RegExp(token.slice(2, -1)));
    else open.at(-1).push(token.startsWith('"') ? JSON.parse(token) : token);
  }
  if (open.length !== 1) throw new Error('The profile has an unclosed parenthesis.');
  return open[0];
}

const LOCALHOST = ['127.0.0.1', '::1', '0.0.0.0', '::'];

function matchesEnd(end, [family, wanted], request) {
  if (request.end !== end) return false;
  if (family === 'unix-socket') return matches(wanted, request);
  const [, host, port] = /^(\*|localhost):(\*|\d+)$/.exec(wanted);
  const isHost = request.host !== undefined && (host === '*' || LOCALHOST.includes(request.host));
  return isHost && (port === '*' || Number(port) === request.port);
}

/** A filter that is not known here throws, so that a mistyped one is noticed. */
function matches([kind, ...values], request) {
  const [value] = values;
  const { path = '', name = '' } = request;
  switch (kind) {
    case 'require-all':
      return values.every((filter) => matches(filter, request));
    case 'literal':
      return path === value;
    case 'subpath':
      if (!/^(\/[^/]+)+$/.test(value)) throw new Error(`Seatbelt takes no subpath like ${value}`);
      return `${path}/`.startsWith(`${value}/`);
    case 'regex':
      return value.test(path);
    case 'local':
    case 'remote':
      return matchesEnd(kind, values, request);
    case 'global-name-prefix':
    case 'sysctl-name-prefix':
      return name.startsWith(value);
    case 'global-name':
    case 'sysctl-name':
    case 'iokit-registry-entry-class':
      return name === value;
    case 'target':
    case 'extension':
    case 'socket-domain':
    case 'socket-protocol':
    case 'fcntl-command':
      return values.includes(request[kind]);
    default:
      throw new Error(`The filter ${kind} is not known.`);
  }
}

/** `(deny default)` leaves these allowed. */
const OPEN_BY_DEFAULT = ['process-info-pidinfo', 'file-test-existence', 'system-fcntl'];

/** Returns a function that answers `allowed`, or the error that an operation gets. */
export function evaluator(profile) {
  const rules = parse(profile).map(([action, ...rest]) => ({
    action,
    operations: rest.filter((each) => typeof each === 'string'),
    filters: rest.filter((each) => Array.isArray(each) && each[0] !== 'with'),
    errno: rest.find((each) => each[0] === 'with')?.[2] ?? 'EPERM',
  }));
  return (operation, request = {}) => {
    const isExact = (name) => name === operation;
    const isFamily = (name) => name.endsWith('*') && operation.startsWith(name.slice(0, -1));
    const isDefault = (name) => name === 'default' && !OPEN_BY_DEFAULT.includes(operation);
    const last = (...tests) =>
      rules.findLast(
        ({ operations, filters }) =>
          tests.some((test) => operations.some(test)) &&
          (filters.length === 0 || filters.some((filter) => matches(filter, request))),
      );
    // Accounts differ on whether a rule for one operation beats a later one for its family, so both must agree.
    const [first, second] = [
      last(isExact) ?? last(isFamily) ?? last(isDefault),
      last(isExact, isFamily, isDefault),
    ].map((rule) => (rule?.action === 'deny' ? rule.errno : 'allowed'));
    if (first !== second) throw new Error(`${operation} depends on precedence for ${JSON.stringify(request)}`);
    return first;
  };
}
