// What the account's views are made of.
import type { ComponentChildren } from "preact";
import type { SignInMethods } from "relica-client";
import { useAction } from "../Act";
import { Problem, submitting } from "../parts";

export type AccountView = "signIn" | "register" | "forgot" | "account" | "password" | "signOut" | "deleteAccount";

export interface ViewProps {
  /** It is kept from one view to the next. */
  email: string;
  setEmail(email: string): void;
  /** Undefined until the server has said. */
  methods: SignInMethods | undefined;
  onView(view: AccountView): void;
  onClose(): void;
}

interface FormProps {
  /** The label of the button that sends it. */
  does: string;
  isDangerous?: boolean;
  run(fields: Record<string, string>): Promise<unknown>;
  children?: ComponentChildren;
}

export function Form({ does, isDangerous, run: action, children }: FormProps) {
  const { run, pending, error } = useAction(action);
  return (
    <form class="stack" onSubmit={submitting(run)}>
      {children}
      <Problem error={error} />
      <button class={isDangerous ? "danger" : "primary big"} aria-busy={pending}>
        {does}
      </button>
    </form>
  );
}

/** Not `type="email"`, which refuses some addresses that the server takes. */
export function EmailField({ email, setEmail }: Pick<ViewProps, "email" | "setEmail">) {
  return (
    <label class="field">
      Email
      <input
        name="email"
        value={email}
        onInput={({ currentTarget }) => setEmail(currentTarget.value)}
        inputMode="email"
        autocomplete="username"
        autocapitalize="none"
        spellcheck={false}
        autofocus={!email}
        required
      />
    </label>
  );
}

export function PasswordField({ label = "Password", name = "password", isNew = false, autofocus = false }) {
  const autocomplete = isNew ? "new-password" : "current-password";
  return (
    <label class="field">
      {label}
      <input type="password" {...{ name, autocomplete, autofocus }} required />
    </label>
  );
}

export function Link({ to, children }: { to(): void; children: ComponentChildren }) {
  return (
    <button type="button" class="link" onClick={to}>
      {children}
    </button>
  );
}

export const providerName = (provider: string) => provider.charAt(0).toUpperCase() + provider.slice(1);
