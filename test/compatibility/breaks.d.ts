// Compares a released type with its current form, member by member. Plain assignability would not do: it takes two
// classes with private members for unrelated, and it does not notice that an optional field has been removed.

/** Whether the library gives a value to a program ('out') or takes it from one ('in'). */
type Flow = 'in' | 'out';
type Opposite<F extends Flow> = F extends 'in' ? 'out' : 'in';

/** Types that are compared as a whole. */
type Plain = string | number | boolean | bigint | symbol | null | undefined | Date | Uint8Array | AbortSignal;

/** Members that programs can see, but whose types are Nightyard's own machinery. They only have to exist. */
type Internal = 'installation' | 'session';

/** A client or a status, which a program gets from the library and hands back. Either may gain required fields. */
type HandedBack = { installation: unknown } | { tip: unknown; budget: unknown; cards: unknown };

/** The kind of a value. A result may gain another literal, such as a new phase, but not another kind, such as null. */
type Kind<T> = T extends string ? string : T extends number ? number : T extends object ? object : T;

type RequiredKeys<T> = { [K in keyof T]-?: Record<never, never> extends Pick<T, K> ? never : K }[keyof T];

/** The paths at which `New` would break a program that was written for `Old`. It is `never` if there are none. */
export type Breaks<Old, New, Path extends string, F extends Flow> = unknown extends Old
  ? never
  : unknown extends New
    ? F extends 'in'
      ? never
      : `${Path} has lost its type`
    :
        | (F extends 'in' ? never : [Kind<New>] extends [Kind<Old>] ? never : `${Path} can be of another kind`)
        | EachMember<Old, New, Path, F>;

/** Each member of the old union needs a member of the new union that stands for it. */
type EachMember<Old, New, Path extends string, F extends Flow> = Old extends Plain
  ? Old extends New
    ? never
    : F extends 'in'
      ? `${Path} no longer takes ${Shown<Old>}`
      : Old extends null | undefined
        ? never
        : `${Path} no longer gives ${Shown<Old>}`
  : [Old] extends [object]
    ? [Extract<New, object>] extends [never]
      ? `${Path} is no longer an object`
      : Best<Candidates<Old, Extract<New, object>, Path, F>>
    : never;

type Shown<T> = T extends string | number | boolean | null | undefined
  ? string extends T
    ? 'a string'
    : T
  : 'its type';
type Candidates<Old, New, Path extends string, F extends Flow> = New extends unknown
  ? [Objects<Old, New, Path, F>]
  : never;
type Best<Results extends [unknown]> = [never] extends Extract<Results, [never]> ? never : Results[0];

type Objects<Old, New, Path extends string, F extends Flow> = Old extends (...args: infer A) => infer R
  ? New extends (...args: infer B) => infer S
    ? Arguments<A, B, Path, Opposite<F>> | Breaks<R, S, `${Path}()`, F>
    : `${Path} is no longer a function`
  : Old extends Promise<infer A>
    ? New extends Promise<infer B>
      ? Breaks<A, B, Path, F>
      : `${Path} is no longer a promise`
    : Old extends AsyncIterable<infer A>
      ? New extends AsyncIterable<infer B>
        ? Breaks<A, B, Path, F> | Missing<Old, New, Path>
        : `${Path} is no longer iterable`
      : Old extends readonly (infer A)[]
        ? New extends readonly (infer B)[]
          ? Breaks<A, B, `${Path}[]`, F>
          : `${Path} is no longer an array`
        : Fields<Old, New, Path, F>;

type Missing<Old, New, Path extends string> = `${Path}.${Exclude<keyof Old, keyof New> & string} is gone`;

type Fields<Old, New, Path extends string, F extends Flow> = [Old, F] extends [HandedBack, 'in']
  ? Missing<Old, New, Path>
  :
      | Missing<Old, New, Path>
      | (F extends 'in' ? `${Path}.${Exclude<RequiredKeys<New>, RequiredKeys<Old>> & string} is now required` : never)
      | EachField<Old, New, Exclude<keyof Old & keyof New & string, Internal>, Path, F>;

type EachField<Old, New, K extends keyof Old & keyof New & string, Path extends string, F extends Flow> = K extends K
  ? Breaks<Old[K], New[K], `${Path}.${K}`, F>
  : never;

type Arguments<Old extends unknown[], New extends unknown[], Path extends string, F extends Flow> = Fields<
  ByPosition<Old>,
  ByPosition<New>,
  `${Path}.arguments`,
  F
>;
type ByPosition<List> = Omit<List, keyof unknown[]>;

/** The same for the arguments of a class's constructor. */
export type ConstructorBreaks<Old, New, Path extends string> = Old extends new (
  ...args: infer A
) => unknown
  ? New extends new (
      ...args: infer B
    ) => unknown
    ? Arguments<A, B, `new ${Path}`, 'in'>
    : `${Path} is no longer a class`
  : never;
