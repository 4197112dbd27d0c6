import { escapeXml } from '../settings/xml.js';

/** A program and its arguments. */
export type Words = [program: string, ...args: string[]];

/** systemd reads C escapes inside quotes, and expands `%` everywhere. */
const quoteForSystemd = (word: string) =>
  `"${word.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('%', '%%')}"`;

export function systemdUnit([program, ...args]: Words): string {
  // Variables are expanded in the arguments, but not in the program's path.
  const words = [program, ...args.map((word) => word.split('$').join('$$'))].map(quoteForSystemd);
  return `[Unit]
Description=Nightyard

[Service]
# The command starts a supervisor and ends. The unit stays active, so that the supervisor is left running.
Type=oneshot
RemainAfterExit=yes
# The dash keeps the supervisor if a server is not ready yet, since it goes on trying.
ExecStart=-${words.join(' ')}

[Install]
WantedBy=default.target
`;
}

const xmlString = (text: string) => `<string>${escapeXml(text)}</string>`;

/** It has no `KeepAlive`, since the command ends once it has started the supervisor. */
export const launchdAgent = (
  label: string,
  words: Words,
  log: string,
): string => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xmlString(label)}
  <key>ProgramArguments</key><array>${words.map(xmlString).join('')}</array>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardOutPath</key>${xmlString(log)}
  <key>StandardErrorPath</key>${xmlString(log)}
</dict>
</plist>
`;
