/** Sets several fields at once. Unlike `Object.assign`, it does not compile with a mistyped field or value. */
export function update<T extends object>(target: T, changes: NoInfer<Partial<T>>): void {
  Object.assign(target, changes);
}
