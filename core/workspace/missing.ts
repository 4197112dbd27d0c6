// Reads from a command's output what it says that it lacks. A name that is merely mentioned is no evidence.

/** How far from a name the words that call it missing may stand. */
const NEAR = 60;

/** A passing test's title often says that something is missing. */
const PASSING_TEST = /^\s*(✓|✔|√|ok \d|(--- )?PASS\b|# Subtest:|=== RUN\b)|\.\.\. ok$|\bPASSED\b/;

const LACKS =
  "missing|required|requires|not found|(can ?not|can't|could ?not|couldn't|unable to|failed to) (find|read|load|open|get|resolve)";

const LACKS_VARIABLE = new RegExp(
  String.raw`\b(${LACKS}|(not|\w+n't)( been| be)? (set|defined|provided|configured|specified|present)|unset|undefined|unbound|empty|(must|should|needs to) (be )?(set|provided?|defined?)|please (set|provide|define|export)|KeyError|NotPresent)\b`,
  'i',
);

const LACKS_FILE = new RegExp(
  String.raw`\b(${LACKS}|ENOENT|no such file|(not|doesn't) exist|FileNotFound\w*|NoSuchFile\w*)\b`,
  'i',
);

/** The words that stand near `complaint` in some line of the output. */
function wordsNear(output: string, complaint: RegExp, word: RegExp): Set<string> {
  const lines = output.split('\n').filter((line) => complaint.test(line) && !PASSING_TEST.test(line));
  return new Set(
    lines.flatMap((line) =>
      [...line.matchAll(word)].flatMap(({ 0: found, index }) =>
        complaint.test(line.slice(Math.max(0, index - NEAR), index + found.length + NEAR))
          ? found.slice(found.lastIndexOf('/') + 1)
          : [],
      ),
    ),
  );
}

/** The names that the output calls missing or unset. In `NAME=1`, a tool only offers an option or shows a value. */
export const missingVariables = (output: string): Set<string> => wordsNear(output, LACKS_VARIABLE, /\b\w+\b(?!=)/g);

/** The names, without their folders, of the files that the output calls missing. */
export const missingFiles = (output: string): Set<string> => wordsNear(output, LACKS_FILE, /[\w./-]{0,300}\w/g);
