// How a click or a form runs one of the player's requests.
import type { ComponentProps } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { complain, withdrawRetry } from "../state";
import { explain } from "../words";

/** For work that ends after the player has moved on: it must not close the dialog that is open by then. */
export function useIsGone(): () => boolean {
  const isGone = useRef(false);
  useEffect(() => () => void (isGone.current = true), []);
  return () => isGone.current;
}

/** `run` does nothing while it is already at work. Its failure is `error`, unless `onError` takes it. */
export function useAction<Given extends unknown[]>(
  action: (...given: Given) => unknown,
  onError?: (cause: unknown) => void,
) {
  const [isWorking, isGone] = [useRef(false), useIsGone()];
  const [pending, setPending] = useState(false);
  const [error, setError] = useState("");
  async function run(...given: Given): Promise<void> {
    if (isWorking.current) return;
    setPending((isWorking.current = true));
    setError("");
    withdrawRetry();
    try {
      await action(...given);
    } catch (cause) {
      if (onError) onError(cause);
      else if (isGone()) complain(cause);
      else setError(explain(cause));
    }
    setPending((isWorking.current = false));
  }
  return { run, pending, error };
}

/** A button that shows that it is at work, reports a failure, and offers another try. */
export function Act({ run: action, ...button }: { run(): unknown } & ComponentProps<"button">) {
  const { run, pending } = useAction<[]>(action, (cause): void => complain(cause, run));
  return <button type="button" {...button} aria-busy={pending} onClick={() => run()} />;
}
