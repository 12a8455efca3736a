// How a panel or a dialog reads one of the server's routes.
import { useEffect, useState } from "preact/hooks";
import { get } from "../api";
import { serverFeed } from "../state";
import { explain } from "../words";

const TYPING_MS = 250;

/** A query string of the fields that have a value. */
export function query(fields: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(fields).filter(([, value]) => value);
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}

/**
 * Reads `path`, if there is one, and again when `version` changes. Offline, it waits.
 * `reply` stays until the next one comes, and `isStale` while it is another path's or try's.
 */
export function useReading<Reply>(path: string | null, version?: unknown) {
  const [read, setRead] = useState<{ asked: string; version: unknown; reply: Reply }>();
  const [error, setError] = useState("");
  const [tries, setTries] = useState(0);
  const offline = Boolean(serverFeed.value?.trouble.value);
  const asked = `${tries} ${path}`;
  useEffect(() => {
    setError("");
    if (!path || (read?.asked === asked && read.version === version)) return;
    if (offline) return setError("The connection is lost. This will load when it is back.");
    let wanted = true;
    get<Reply>(path).then(
      (reply) => wanted && setRead({ asked, version, reply }),
      (cause) => wanted && setError(explain(cause)),
    );
    return () => void (wanted = false);
  }, [asked, version, offline]);
  const retry = () => setTries((count) => count + 1);
  return { reply: read?.reply, isStale: read?.asked !== asked, error, retry };
}

/** The text, trimmed, as it was when the typing last paused. */
export function useTyped(text: string): string {
  const [typed, setTyped] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setTyped(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return text && typed.trim();
}
