import { Failure } from "relica-client";

/** A sentence for a player, from whatever a game that needs the engine has thrown. */
export function sentenceAbout(error: unknown): string {
  const { message, cause } = Failure.of(error);
  const isNotLoaded = (cause as Error | undefined)?.name === "LoadError";
  return isNotLoaded ? "The game could not be downloaded. Check your connection, and try again." : message;
}
