import type { Client } from "@colyseus/sdk";

import { fail, type Failure } from "./failure.js";
import { askInPopup } from "./popup.js";
import { SignIn, type User } from "./sign-in.js";

export interface AccountDetails extends User {
  emailConfirmed: boolean;
  hasPassword: boolean;
  providers: string[];
}

export interface SignInMethods {
  /** Whether the server can mail a link, as to reset a password. */
  mail: boolean;
  providers: string[];
}

export interface SignInOptions {
  /** Asked before a guest is left for another account, with no way back. On false, the guest stays. */
  mayLeaveGuest?: () => boolean | Promise<boolean>;
}

interface SignedIn {
  user: User;
  token: string;
}

/** What a player does with their account. */
export class Account extends SignIn {
  /** The email of a registration that got no answer. */
  #inDoubt: string | undefined;

  constructor(
    client: Client,
    private readonly url: string,
  ) {
    super(client);
  }

  /** What this server offers besides guests and passwords. */
  methods(): Promise<SignInMethods> {
    return this.#call("get", "methods");
  }

  details(): Promise<AccountDetails> {
    return this.vouchFor(() => this.#call("get", "account"));
  }

  /** Whoever is signed in, or else a new guest. */
  async recallOrBecomeGuest(name?: string): Promise<User> {
    const known = await this.recall();
    if (known) return known;
    const guest = await this.#call<SignedIn>("post", "anonymous", { options: { name } });
    // Another tab may have made one meanwhile.
    return this.stored ? this.recallOrBecomeGuest(name) : this.#enter(guest);
  }

  /** A guest who registers keeps the same account, and so all that it owns. */
  register(email: string, password: string, name?: string): Promise<User> {
    this.client.auth.token ||= this.stored;
    const guest = this.user?.anonymous ? this.user.id : undefined;
    return this.renewing(async () => {
      try {
        return this.#enter(await this.#call("post", "register", { email, password, options: { name } }));
      } catch (error) {
        const { isFinal, reason } = error as Failure;
        if (!isFinal) this.#inDoubt = email;
        const mayBeDone = !isFinal || (reason === "email_taken" && (guest || this.#inDoubt === email));
        if (!mayBeDone) throw error;
        return this.#recover(error as Failure, email, password, guest);
      }
    });
  }

  async signIn(email: string, password: string, options: SignInOptions = {}): Promise<User> {
    return this.#switchTo(await this.#call("post", "login", { email, password }), options);
  }

  /** Opens the provider's pop-up, so call it straight from a click. A guest who is new there keeps its account. */
  async signInWith(provider: string, options: SignInOptions = {}): Promise<User> {
    const url = new URL(this.url.replace(/^ws/, "http"), globalThis.location?.href);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/auth/provider/${encodeURIComponent(provider)}`;
    if (this.user && this.token) url.searchParams.set("token", this.token);
    return this.#switchTo(await askInPopup(url), options);
  }

  /** It resolves whether or not the email has an account. */
  async sendPasswordReset(email: string): Promise<void> {
    await this.#call("post", "forgot-password", { email });
  }

  /** It signs out every other device. */
  changePassword(password: string, newPassword: string): Promise<User> {
    const { user } = this;
    return this.vouchFor(() =>
      this.renewing(async () => {
        try {
          return this.#enter(await this.#call("post", "change-password", { password, newPassword }));
        } catch (error) {
          if (!(user?.email && mayHaveHappened(error as Failure))) throw error;
          return this.#recover(error as Failure, user.email, newPassword, user.id);
        }
      }),
    );
  }

  /** Deletes the account for good. It takes the password, if there is one. */
  delete(password?: string): Promise<void> {
    return this.vouchFor(() =>
      this.renewing(async () => {
        await this.#call("delete", "account", { password }).catch(async (failure: Failure) => {
          if (!(mayHaveHappened(failure) && (await this.#isDeleted(failure)))) throw failure;
        });
        this.adopt(null, "");
      }),
    );
  }

  /**
   * This browser forgets the token at once, even if the server cannot be told to end it. Signing
   * out `everywhere` needs the server, and rejects without it.
   */
  async signOut({ everywhere = false } = {}): Promise<void> {
    if (everywhere) await this.vouchFor(() => this.#call("post", "logout", { everywhere }));
    const [own, newer] = [this.token, this.stored === this.token ? "" : this.stored];
    this.adopt(null, newer);
    if (!everywhere) await this.#endToken(own);
    // If another tab has signed out already and gone on as a guest, that guest stays.
    if (!newer || (await this.recall().catch(() => null))?.anonymous) return;
    this.adopt(null, "");
    await this.#endToken(newer);
  }

  #enter({ user, token }: SignedIn): User {
    return this.adopt(user, token);
  }

  async #switchTo(next: SignedIn, { mayLeaveGuest }: SignInOptions): Promise<User> {
    const { user } = this;
    if (!(mayLeaveGuest && user?.anonymous && user.id !== next.user.id) || (await mayLeaveGuest())) return this.#enter(next);
    void this.#endToken(next.token);
    return user;
  }

  /** A lost reply took the new token with it. If the change was made, its password signs in. */
  async #recover(failure: Failure, email: string, password: string, id: string | undefined): Promise<User> {
    if (failure.reason === "cancelled") throw failure;
    const found = await this.#call<SignedIn>("post", "login", { email, password }).catch(() => undefined);
    if (!found || (id && found.user.id !== id)) throw failure;
    return this.#enter(found);
  }

  async #isDeleted(failure: Failure): Promise<boolean> {
    if (failure.reason === "cancelled") return false;
    const saysSo = ({ code, detail }: Failure) => code === 401 && detail.includes("has been deleted");
    return saysSo(failure) || this.#call("get", "userdata").then(() => false, saysSo);
  }

  async #endToken(token: string | undefined): Promise<void> {
    if (!token) return;
    const headers = { Authorization: `Bearer ${token}` };
    await this.client.http.post("/auth/logout", { body: {}, headers, keepalive: true }).catch(() => {});
  }

  async #call<Reply>(method: "get" | "post" | "delete", route: string, body?: object): Promise<Reply> {
    return (await this.client.http[method as "post"](`/auth/${route}`, { body }).catch(fail)).data as Reply;
  }
}

/** These changes end the token, so its refusal may be the work of an earlier attempt. */
function mayHaveHappened({ isFinal, reason }: Failure): boolean {
  return !isFinal || reason === "unauthorized";
}
