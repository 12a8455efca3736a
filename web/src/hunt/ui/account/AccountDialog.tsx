import "./account.css";
import type { FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type SignInMethods, type User, withBackoff } from "relica-client";
import { relica } from "../../../relica";
import { user } from "../../state";
import { useIsGone } from "../Act";
import { Modal } from "../parts";
import { ForgotPassword, Register, SignIn } from "./Entering";
import type { AccountView, ViewProps } from "./Form";
import { ChangePassword, DeleteAccount, Overview, SignOut } from "./Managing";

type Standing = "nobody" | "guest" | "member";

const VIEWS: Record<AccountView, [title: string, body: FunctionComponent<ViewProps>, isFor: Standing[]]> = {
  signIn: ["Sign in", SignIn, ["nobody", "guest"]],
  register: ["Register", Register, ["nobody", "guest"]],
  forgot: ["Reset your password", ForgotPassword, ["nobody", "guest", "member"]],
  account: ["Your account", Overview, ["guest", "member"]],
  password: ["Change your password", ChangePassword, ["member"]],
  signOut: ["Sign out?", SignOut, ["guest", "member"]],
  deleteAccount: ["Delete your account?", DeleteAccount, ["guest", "member"]],
};

export const ACCOUNT_VIEWS = Object.keys(VIEWS) as AccountView[];

const standingOf = (who: User | null): Standing => (!who ? "nobody" : who.anonymous ? "guest" : "member");

interface Props {
  view: AccountView;
  onView(view: AccountView): void;
  onClose(): void;
}

export function AccountDialog({ view, onView, onClose }: Props) {
  const [email, setEmail] = useState((user.value ?? relica.account.loss?.user)?.email ?? "");
  const [methods, setMethods] = useState<SignInMethods>();
  useEffect(() => {
    const closing = new AbortController();
    withBackoff(() => relica.account.methods(), { signal: closing.signal }).then(setMethods, () => {});
    return () => closing.abort();
  }, []);

  const isGone = useIsGone();
  const [title, Body, isFor] = VIEWS[view];
  const fits = isFor.includes(standingOf(user.value));
  // An old address, or another tab, can leave a view with nobody to show it to.
  useEffect(() => void (fits || (user.value ? onClose() : onView("signIn"))), [fits, view]);
  if (!fits) return null;
  return (
    <Modal key={view} title={title} onClose={onClose}>
      <div class="stack account-view">
        <Body {...{ email, setEmail, methods, onView }} onClose={() => isGone() || onClose()} />
      </div>
    </Modal>
  );
}
