import type { UserEnvironment } from '../config/settings.js';
import type { TestRunner } from './results/runner.js';

/** A project's files at some commit. Paths are from the project's folder. */
export interface ProjectFiles {
  /** The names in the project's folder. */
  names: string[];
  read: ReadFile;
  /** All paths below a folder, from that folder. */
  list(folder: string): Promise<string[]>;
  /** The repository's root, where its CI is, and where a monorepo keeps its lock file. */
  root: Omit<ProjectFiles, 'root'> & {
    /** The project's folder from the root, ending in a slash. It is empty if the project is the root. */
    prefix: string;
  };
}

export type ReadFile = (path: string) => Promise<string | null>;

export interface Commands {
  setup: string[];
  checks: string[];
  /** Those of the checks that are linters or the like. One that cannot run is left out. */
  optional?: string[];
  /** The file that called for them, if it is not the first of the ecosystem's manifests that the project has. */
  source?: string;
}

export interface UserFolders {
  env: Record<string, string | undefined>;
  home: string;
  config: string;
}

/** A settings file of the user's. Each workspace's home gets a copy without the credentials. */
export interface SettingsFile {
  /** Where the copy goes, from the home folder. */
  path: string;
  /** Where the user's own file may be. The first that has any text counts. */
  sources(user: UserFolders): (string | undefined)[];
  /** A line of `env` is `key=value`, and a line of `words` is `key value`. */
  format: 'ini' | 'toml' | 'yaml' | 'xml' | 'env' | 'words';
  /** The keys that are copied. None of them may hold a credential. In XML, a key is a path such as `a.b.c`. */
  keys: RegExp;
  /** The key that names a certificate file, which commands must then be able to read. */
  certificateKey?: string;
  /** The key that names a folder which commands must be able to read, such as one of packages. */
  folderKey?: string;
}

/** A package manager or the like, which commands can call by its plain name even if the user has not installed it. */
export interface ProvidedProgram {
  names: string[];
  /** The package that has it, unless one of `versions` names another. */
  package: string;
  /**
   * How a project asks for a version. The first of these counts whose file, in the current folder or one above it,
   * matches. `pattern` is a POSIX extended regular expression, and `$1` in `package` stands for its first group.
   * If `isPin` is set, that group is an exact version, and the user's own copy is used only if it has that version.
   */
  versions?: { file: string; pattern: string; package: string; isPin?: boolean }[];
  /**
   * For a user who lacks the program, files in the home folder that lead it to the mirror of a client that they do have.
   * `variables` and `files` are that user's settings, and a file of their own with the same path wins.
   */
  mirrorFiles?(variables: Record<string, string>, files: Record<string, string>): Record<string, string>;
  installer: {
    /** Bash that installs `$package` in the current folder, which is empty and will be moved afterwards. */
    install: string;
    /** Bash that runs the program `$name` from `$folder`, with the arguments `"$@"`. */
    run: string;
  };
}

/**
 * How an ecosystem's commands look in CI and in instructions for agents. Each pattern is tried on the words of one call,
 * joined by spaces, and the fields are tried in the order in which they stand here.
 */
export interface CommandRules {
  /** Calls that are left out, by the reason. A script that makes such a call is left out too. */
  leftOut?: Record<string, RegExp>;
  /** Calls that are left out, and that do no harm inside a script. */
  needless?: Record<string, RegExp>;
  /** Calls that are dropped without a word. */
  ignored?: RegExp;
  /** Calls after which a job no longer works on the project as it is in the repository. */
  changesProject?: RegExp;
  setup?: RegExp;
  /** The project's own scripts that a call runs. `read` takes paths from the folder of the call. */
  scripts?(words: string[], read: ReadFile): Promise<{ names: string[]; text: string } | null>;
  /** Calls that run tests, type checks or linters, or a build. Calls whose groups are equal do the same work. */
  test?: RegExp;
  lint?: RegExp;
  build?: RegExp;
  /** The start of a call that only runs the rest of it, such as `npx`. */
  launcher?: RegExp;

  /** Tests of one part of the project, such as one folder. A project may have several parts. */
  part?: RegExp;
  /** Checks that cover less than the plain command, or are slower. The manifests' tests are preferred to these. */
  narrowed?: RegExp;
  /** Setup that adds to what is installed, so that a linter's job can bring its own. */
  adds?: RegExp;
  /** Programs that count only if one of these files, or the setup, names them. */
  tools?: { programs: RegExp; declaredIn: string[] };
  /** The tests run what an earlier step has built, so those steps and the tests become one check. */
  testsNeedBuild?: boolean;
  /** Changes that a command needs outside CI. */
  rewrite?: [RegExp, string][];
  /** Commands that CI needs no step for, and that must come before this command. */
  setupFor?(command: string): string[];
  /** Assignments that are dropped from a command's environment. */
  ignoredVariables?: RegExp;
  toolchain?: {
    /** The key of a matrix that holds its version. */
    matrixKey: RegExp;
    /** The command that prints the version at hand. */
    version: string[];
    /** Matches an action, followed by its input `toolchain`, that installs an unstable version. */
    unstable?: RegExp;
  };
}

/** How the experiments of a proof treat the source files of one language. */
export interface Language {
  files: RegExp;
  /** The file, changed so that it still compiles but fails when it is loaded. Without this, it is made not to compile. */
  failOnLoad?(text: string): string;
  /** Whether the file only declares types, so that no test could load it. */
  isOnlyTypes?(text: string): boolean;
  /** Where the tests inside a source file start and end. */
  findTests?(text: string): [number, number][];
  /** Matches every comment that has lines of its own, if these differ from those of C and the shell. */
  comments?: RegExp;
}

/**
 * All that Nightyard knows about one language and its package managers. Every group and field is optional.
 * Only `commands` looks at the project: the other groups apply to every repository, since one may mix ecosystems.
 */
export interface Ecosystem {
  /** What a file's name says about it. */
  files?: {
    /** Files that mark a folder as a project of its own. Setup runs again when one changes. */
    manifests?: string[];
    /** Each lock file, with the manifest that it is made from. */
    locks?: Record<string, string>;
    /** Other paths whose change makes setup run again. */
    setupInputs?: RegExp;
    /** Paths that declare or pin dependencies. A proposal that touches one is never classed as safe. */
    dependencies?: RegExp;
    /** Paths of tests, where the names that all languages use do not cover them. */
    tests?: RegExp;
    /** Paths whose change could weaken the checks. */
    checkConfig?: RegExp;
    /** Patterns, as in .gitignore, for what tools leave behind. They are kept out of every commit. */
    litter?: string[];
    /** A name that is litter only if it lies beside the file that is its key. A folder's name ends in a slash. */
    litterWith?: Record<string, string>;
    /** How to know a build folder whose name the user chooses: it has the one file, and lacks the other. */
    buildFolder?: { has: string; lacks: string };
  };

  /** How a project is set up, checked and served. */
  commands?: {
    /** Returns null for a project of another ecosystem. */
    detect(files: ProjectFiles): Promise<Commands | null>;
    /** Scripts in a project that download a pinned version of a tool, each with the installed program that can replace it. */
    wrappers?: Record<string, string>;
    /** These commands count only if no other ecosystem finds a check. */
    isFallback?: boolean;
    /** Returns null to leave the answer to other ecosystems, and false if the project must not be served at all. */
    devServer?(files: ProjectFiles): Promise<string | false | null>;
    /** The names of the packages that setup will install, so that their programs are not reported missing. */
    installedPackages?(read: ReadFile): Promise<string[]>;
    /** Matches a setup command whose result depends on the names in the project's folder. */
    setupReadsLayout?: RegExp;
    /** Matches a simple setup command whose result still works when it is copied to another workspace. */
    savableSetup?: RegExp;
    /** The manifest that defines scripts, and how to read them. A change to them is flagged for review. */
    scripts?: { manifest: string; parse(text: string | null): Record<string, string> };
    /** The text of the scripts that these check commands can call. */
    calledScripts?(commands: string[], read: ReadFile): Promise<string[]>;
  };

  ci?: CommandRules;

  /** How to read what a check printed. */
  output?: {
    /** Each matches a line that reports a failing test. Its groups make up the test's name. */
    failingTests?: RegExp[];
    /** Matches a line that `failingTests` takes for a test, but that names a file or package whose tests never started. */
    notStarted?: RegExp;
    /** A line that reports a file which could not be loaded as a failing test. It counts as one only if some test passed. */
    notLoaded?: RegExp;
    /** Matches output which shows that the check could not run at all. It does not count if a test has failed. */
    couldNotRun?: RegExp;
  };

  /** How to get the result of each test. The runners are described in `results/`. */
  testRunners?: TestRunner[];

  /** What the experiments in `core/proof/` need to know. */
  proof?: {
    language?: Language;
    /** More paths that hold tests, and more that are no source, than `files` tells of. */
    tests?: RegExp;
    notSource?: RegExp;
    /** Matches the name of a result that stands for a whole file or group, such as that of a fixture which failed. */
    wholeFile?: RegExp;
    /** Matches each test, with its `name` as a group, that is marked as expected to fail and then reported as passed. */
    expectsFailure?: RegExp;
    /** Matches a file that has tests of its own, so that a result for the whole of it means that they did not run. */
    declaresTests?: RegExp;
    /** Matches a simple setup command that makes nothing of the source which the tests would use. */
    onlyDownloads?: RegExp;
    /** The linters that setup installs in a folder of the project. `compilers` may also write what the tests run. */
    linters?: { folder: string; names: string[]; compilers?: string[] };
    /** A check's command for these test files alone, whose paths are quoted. Returns null for another ecosystem's command. */
    narrow?(command: string, testFiles: string[]): string | null;
  };

  /** Where packages come from. */
  registries?: {
    /** The programs that add a dependency, as in `npm install x` or `go get x`. */
    clients?: string[];
    /** The public registries' domains. Commands may reach them and their subdomains. */
    domains?: string[];
    /** The user's variables that name a mirror, as names or patterns. Commands get them without any login, and may reach it. */
    variables?: string[];
    settingsFiles?: SettingsFile[];
    /** Files for a workspace's home, by their paths, in place of settings that no filter can make safe to copy. */
    rewrittenFiles?(user: UserFolders): Record<string, string>;
    /** Variables for the tools that ignore `https_proxy`. `env` is the rest of the command's environment. */
    proxyVariables?(proxy: string, env: Record<string, string>): Record<string, string>;
  };

  /** What commands need of the user's own installation. */
  toolchain?: {
    /** Programs that are often links into a folder that is not on the PATH itself. */
    programs?: string[];
    /** Programs that are installed from the registry when a command first calls them. */
    provided?: ProvidedProgram[];
    /** Bash that runs under each of these names in place of the user's programs, if the user has the first. It gets `$name`. */
    wrapper?: { names: string[]; script: string };
    /** The `bin` folder of the version that the project pins, if the user's version manager has installed it. */
    pinned?(variables: Record<string, string>, read: ReadFile): Promise<string | null>;
    /** Version managers, by the variable that names their folder and its usual place under the home folder. */
    versionManagers?: Record<string, string>;
    /** Like those, but the folder holds other things too, so commands get the variable and cannot read all of it. */
    prefixes?: Record<string, string>;
    /** The user's variables that commands get as they are, as names or patterns. Commands can read the paths in them. */
    variables?: string[];
    /** The user's variables that hold a list of options. Commands get the options that match, and can read their paths. */
    options?: Record<string, RegExp>;
    /** What the programs need from beside their `bin` folder, other than the usual folders such as `lib`. */
    besideBin?: string[];
    /** The start of the names of variables that the tools set themselves, which a card never suggests allowing. */
    ownVariablePrefix?: string;
    /** Matches the names in /etc that the tools read. */
    etc?: RegExp;
  };

  /** How a workspace is prepared. `cache` is a folder that all the workspaces of a build share. */
  workspace?: {
    /** Variables that put downloads in the cache, and keep tools from prompting. */
    variables?(cache: string, context: { home: string; user: UserEnvironment }): Record<string, string>;
    /** Files to write, by their paths from the workspace's home. */
    homeFiles?(cache: string): Record<string, string>;
    /** Links into the cache, by their paths from the workspace's home. A target that ends in a slash is created. */
    cacheLinks?(cache: string, user: UserEnvironment): Record<string, string>;
    /**
     * A script that runs at the root after the base's checks, if the repository has one of the manifests. It copies compiled
     * dependencies that lie in the checkout to the same paths under `$KEEP`, and each later workspace starts with a copy.
     * It removes from `$XDG_CACHE_HOME` whatever was made of the project's own source and could stand in for it.
     */
    keepDependencies?: string;
    /** Folders of the project that go on the PATH before the user's own. */
    pathBefore?: string[];
    /** Folders of the project that go on the PATH after the user's own. */
    pathAfter?: string[];
  };
}
