import { availableParallelism } from 'node:os';
import type { Commands, Ecosystem, ProjectFiles } from '../ecosystem.js';
import { anyLine } from '../patterns.js';
import { ctest } from '../results/ctest.js';
import { pathToRoot } from '../sub-projects.js';

const MANIFEST = 'CMakeLists.txt';
/** Not `build`, where some repositories keep files of their own. */
const BUILD_FOLDER = 'cmake-build-checks';

const OTHER_BUILD =
  /^((GNU)?[Mm]akefile|pyproject\.toml|setup\.py|package\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?)$/;

type Folder = ProjectFiles['root'] | ProjectFiles;

const readCode = async ({ read }: Folder, path: string) => ((await read(path)) ?? '').replace(/^\s*#.*/gm, '');

/** The folder whose tests CTest can find, as the end of a path. */
async function findTests(source: Folder, code: string): Promise<string | undefined> {
  const enablesTests = (text: string) => /\benable_testing\s*\(|\binclude\s*\(\s*CTest\s*\)/i.test(text);
  if (enablesTests(code)) return '';
  for (const folder of ['tests', 'test'].filter((name) => source.names.includes(name)))
    if (enablesTests(await readCode(source, `${folder}/${MANIFEST}`))) return `/${folder}`;
  return undefined;
}

/** Matches an option such as `FMT_TEST` or `BUILD_UNIT_TESTS`, but none for tests that need more than a compiler. */
const buildsTests = (option: string) =>
  /(^|_)(UNIT_?)?TEST(S|ING)?$|BuildTests$/i.test(option) &&
  !/(^|_)(NO|DISABLE|SKIP|INSTALL|FUZZ\w*|CUDA|GPU|LONG|SLOW|PERF\w*|BENCH\w*|INTEGRATION|NETWORK)_/i.test(option);

/** The options that are off, and that build the tests or a further library which the repository's CI builds too. */
async function optionsToEnable(code: string, root: ProjectFiles['root']): Promise<string[]> {
  const off = [...code.matchAll(/\boption\s*\(\s*(\w+)\s+"[^"]*"\s*(?:(?:OFF|FALSE|NO|0)\s*)?\)/gi)].map(
    ([, name = '']) => name,
  );
  const addLibrary = off.filter((name) =>
    new RegExp(`\\bif\\s*\\(\\s*${name}\\s*\\)((?!endif|find_package)[^])*add_library`, 'i').test(code),
  );
  const workflows = addLibrary.length > 0 ? await root.list('.github/workflows') : [];
  const paths =
    addLibrary.length > 0 ? ['.gitlab-ci.yml', ...workflows.map((name) => `.github/workflows/${name}`)] : [];
  const ci = (await Promise.all(paths.map((path) => root.read(path)))).join('\n');
  const isOnInCi = (name: string) => new RegExp(`-D ?${name}(:BOOL)?=(ON|TRUE|1)\\b`, 'i').test(ci);
  return [...new Set(off.filter((name) => buildsTests(name) || (addLibrary.includes(name) && isOnInCi(name))))];
}

async function detect(files: ProjectFiles): Promise<Commands | null> {
  const { names, root } = files;
  if (!names.includes(MANIFEST)) return null;
  const own = await readCode(files, MANIFEST);
  // A subfolder's list of targets cannot be built without the root's.
  const isPart = root.prefix !== '' && root.names.includes(MANIFEST) && !/\bcmake_minimum_required\b/i.test(own);
  const code = isPart ? await readCode(root, MANIFEST) : own;
  const source = isPart ? root : files;
  const tests = await findTests(source, code);
  if (tests === undefined && source.names.some((name) => OTHER_BUILD.test(name))) return null;
  const options = (await optionsToEnable(code, root)).map((name) => ` -D${name}=ON`).join('');
  // This is one check, since CTest alone would pass on the programs of an earlier build.
  const check = [
    `cmake -S ${isPart ? pathToRoot(files) : '.'} -B ${BUILD_FOLDER}${options}`,
    `cmake --build ${BUILD_FOLDER}`,
    ...(tests === undefined ? [] : [`cd ${BUILD_FOLDER}${tests}`, 'ctest --output-on-failure --no-tests=error']),
  ].join(' && ');
  // Beside another build, CMake may work only when that one calls it.
  return { setup: [], checks: [check], optional: source.names.some((name) => OTHER_BUILD.test(name)) ? [check] : [] };
}

/** C and C++, with CMake and CTest. */
export const cmake: Ecosystem = {
  files: {
    manifests: [MANIFEST],
    dependencies: /(^|\/)(vcpkg\.json|conanfile\.(txt|py))$/,
    checkConfig: /(^|\/)(CMakeLists\.txt|CMakePresets\.json|[^/]+\.cmake)$/,
    // These are for a build in the source folder itself.
    litter: ['CMakeFiles/', 'CMakeCache.txt', 'cmake_install.cmake', 'CTestTestfile.cmake', '**/Testing/Temporary/'],
    buildFolder: { has: 'CMakeCache.txt', lacks: MANIFEST },
  },
  commands: { detect },
  // C programs often join the words of a name, as in `unittest.c`.
  proof: { tests: /(?<!la|con|at|pro|grea|fas|shor)tests?\.c(c|pp|xx)?$/, notSource: /(^|\/)meson\.build$/ },
  ci: {
    needless: { 'installs the project': /^cmake (--install|.*--target install)\b|^cpack\b/ },
    test: /^(ctest)\b|^(?:cmake --build|ninja) (?:.* )?(test|check)$/,
    build: /^(cmake --build|cmake|ninja)(?: |$)/,
    narrowed: /^ctest .*(-[RL] |--build-and-test|-T ?memcheck)/i,
    testsNeedBuild: true,
    // The compiler at hand is rarely the very version that CI installs.
    ignoredVariables: /^(CC|CXX)=.*-\d/,
  },
  output: {
    failingTests: [/^\s*\d+\/\d+ Test +#\d+: (.+?) \.* *(?:\*\*\*(?!Skipped|Not Run \(Disabled)|\w[\w ]*\*\*\*)/],
    // Without a configured build nothing is checked, whether a library or a compiler is missing.
    couldNotRun: anyLine([/-- Configuring incomplete, errors occurred!/, /CMake Error: /, /No tests were found!!!/]),
  },
  toolchain: {
    programs: ['cmake', 'ninja'],
    variables: ['CMAKE_GENERATOR', 'CMAKE_BUILD_TYPE'],
  },
  workspace: { variables: () => ({ CMAKE_BUILD_PARALLEL_LEVEL: `${Math.min(availableParallelism(), 8)}` }) },
  testRunners: [ctest],
};
