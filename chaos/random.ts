import { createHash } from 'node:crypto';

export type Random = ReturnType<typeof seededRandom>;

/** Each name has a sequence of its own, so the timing of one part does not change the choices of another. */
export function seededRandom(seed: number, name: string) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (bound: number) => Math.floor(fraction() * bound);
  return {
    fraction,
    below,
    shuffled: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
