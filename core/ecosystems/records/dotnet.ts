import type { Ecosystem } from '../ecosystem.js';

/** .NET, with NuGet. Nightyard detects no commands for it. */
export const dotnet: Ecosystem = { registries: { domains: ['nuget.org'] } };
