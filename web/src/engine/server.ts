/** A URL on the server that served this page, which a proxy may have put under a path prefix. */
export function serverUrl(path = ""): string {
  return new URL(path, new URL(".", location.href)).href;
}

/** What `new Client(...)` of the Colyseus SDK takes. */
export function serverEndpoint(): string {
  return serverUrl().replace(/\/$/, "");
}
