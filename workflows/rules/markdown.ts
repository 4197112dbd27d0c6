/** Makes text show as it is in Markdown: no link, image, markup or table break survives. */
export const escapeMarkdown = (text: string): string =>
  text
    .replace(/\p{Cc}+/gu, ' ')
    .replace(/[\\`*_[\]<>|#!~&$]|(?<=-)-/g, '\\$&')
    .replace(/(?<=:)(?=\/\/)|(?<=www)(?=\.)|(?=@)/gi, '\u2060');
