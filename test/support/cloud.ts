import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http2 from 'node:http2';

const API_KEY = 'a-key-for-the-tests-0001';

/**
 * Puts the world's Temporal behind a proxy on loopback that requires TLS, a client certificate and an API key, and points
 * the world at that with Temporal's standard variables. Returns the names of the calls that it has let through.
 */
export async function behindTls(world) {
  const certificate = (name, ...more) => {
    const files = { cert: world.path(`${name}.pem`), key: world.path(`${name}.key`) };
    const kind = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'.split(' ');
    execFileSync('openssl', [...kind, '-subj', `/CN=${name}`, '-keyout', files.key, '-out', files.cert, ...more], {
      stdio: 'ignore',
    });
    return files;
  };
  const authority = certificate('authority');
  const leaf = ['-addext', 'basicConstraints=CA:FALSE', '-addext', 'subjectAltName=DNS:localhost'];
  const { cert, key } = certificate('localhost', '-CA', authority.cert, '-CAkey', authority.key, ...leaf);

  const passed = new Set();
  const temporal = http2.connect(`http://${world.env.TEMPORAL_ADDRESS}`).on('error', () => {});
  const [ca, ownCert, ownKey] = [authority.cert, cert, key].map((file) => readFileSync(file));
  const server = http2.createSecureServer({
    ca,
    cert: ownCert,
    key: ownKey,
    requestCert: true,
    rejectUnauthorized: true,
  });
  server.on('stream', (stream, { ':authority': _, ':scheme': __, ...headers }) => {
    stream.on('error', () => {});
    if (headers.authorization !== `Bearer ${API_KEY}` || temporal.destroyed)
      return stream.respond({ 'content-type': 'application/grpc', 'grpc-status': '16' }, { endStream: true });
    passed.add(headers[':path'].split('/').at(-1));
    const inner = stream.pipe(temporal.request(headers)).on('error', () => stream.destroy());
    const trailers = {};
    inner.on('trailers', (given) => Object.assign(trailers, given));
    inner.on('response', (head) => {
      if (stream.destroyed) return;
      if (head['grpc-status']) return stream.respond(head, { endStream: true });
      stream.respond(head, { waitForTrailers: true });
      inner.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    stream.on('close', () => inner.close(http2.constants.NGHTTP2_CANCEL));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.cleanups.unshift(() => temporal.destroy() ?? server.close());
  Object.assign(world.env, {
    TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}`,
    TEMPORAL_API_KEY: API_KEY,
    TEMPORAL_TLS_SERVER_NAME: 'localhost',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.cert,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
  });
  return passed;
}
