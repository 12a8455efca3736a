import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { dropWhenSilent } from "./silence";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watchedRoom() {
  const room = {
    answers: true,
    leave: () => {},
    connection: { isOpen: true, close: vi.fn() },
    ping: (answered: () => void) => room.answers && answered(),
    onLeave: (left: () => void) => (room.leave = left),
  };
  dropWhenSilent(room as never);
  return room;
}

test("a quiet room is kept while it answers pings, and dropped 12 s after it stops", () => {
  const room = watchedRoom();
  vi.advanceTimersByTime(600_000);
  room.answers = false;
  vi.advanceTimersByTime(11_000);
  expect(room.connection.close).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1_000);
  expect(room.connection.close).toHaveBeenCalledExactlyOnceWith(4010);
});

test("a room that is reconnecting is let alone, and one that has been left is forgotten", () => {
  const room = watchedRoom();
  room.answers = room.connection.isOpen = false;
  vi.advanceTimersByTime(60_000);
  expect(room.connection.close).not.toHaveBeenCalled();
  room.leave();
  expect(vi.getTimerCount()).toBe(0);
});
