import { Relica } from "relica-client";

/** The server of every bundled page. */
export const relica = new Relica();
