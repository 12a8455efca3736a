export type RowId = number | string;
export type Value = number | bigint | string | boolean | null;

/** `[id, bitmask, ...changedValues]`, bit n standing for field n. */
export type Row = [id: RowId, mask: number, ...changed: Value[]];
export type Frame = [tick: number, isKeyframe: boolean, rows: Row[], removedIds: RowId[]];
export type AnyRows = Record<RowId, readonly Value[]>;

/** A simulation's rows, by id. */
export interface View<Rows = AnyRows> extends ReadonlyMap<keyof Rows, Rows[keyof Rows]> {
  get<Id extends keyof Rows>(id: Id): Rows[Id] | undefined;
}

/** The view after a frame. The old view stays as it is, and shares its unchanged rows. */
export function applyFrame<Rows = AnyRows>(view: View<Rows>, [, isKeyframe, rows, removedIds]: Frame): View<Rows> {
  const next = new Map<any, any>(isKeyframe ? [] : view);
  for (const id of removedIds) next.delete(id);
  for (const row of rows) next.set(row[0], applyRow(next.get(row[0]) ?? [], row));
  return next;
}

/** A row as an object, given the names of its fields from bit 0. */
export function named<T>(fields: readonly (keyof T)[], values: readonly Value[]): T {
  return Object.fromEntries(fields.map((field, bit) => [field, values[bit]])) as T;
}

function applyRow(before: readonly Value[], [id, mask, ...changed]: Row): Value[] {
  const values = [...before];
  for (let bit = 0, taken = 0; mask >>> bit; bit++) {
    if (!((mask >>> bit) & 1)) continue;
    if (bit > values.length) {
      throw new Error(`row ${id} changes fields never sent; start at a keyframe`);
    }
    values[bit] = changed[taken++] as Value;
  }
  return values;
}
