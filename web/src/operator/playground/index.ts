import "./playground.css";

import { oncePerClick } from "relica-client";

import { read, session } from "../api";
import { button, card, fill, form, h, note, refresh, submit } from "../dom";
import { type View, roomLink } from "../view";
import { choice, enter, jsonBox, keptField, options, parse, row } from "./controls";
import { forgetAll, recall, remember } from "./memory";
import { call, routeCard } from "./routes";
import { type Line, Outcome, Transcript } from "./transcript";
import { type Listener, METHODS, type RoomType, Visit, type Wish } from "./visit";

const STATUS = { online: "In", lost: "Reconnecting to", restarting: "Waiting for a restart of", ended: "Left" };

/** The forms and what they lead to. It lives on, in its room, while other views are shown. */
class Playground {
  readonly element: HTMLElement;
  private readonly transcript = new Transcript();
  private readonly joined = new Outcome(this.transcript);
  private readonly answered = new Outcome(this.transcript);
  private readonly token = h("input", { placeholder: "none", autocomplete: "off" });
  private readonly method = choice(METHODS);
  private readonly type = choice([]);
  private readonly roomId = h("input");
  private readonly status = note();
  private readonly caption = note();
  private readonly state = h("pre", { className: "state", tabIndex: 0 });
  private readonly suggestions = h("datalist", { id: "message-types" });
  private readonly inRoom = h("fieldset");
  private visit: Visit | undefined;
  private joins = 0;

  private readonly listener: Listener = {
    types: () => this.types,
    hear: (line) => this.transcript.add(...line),
    refused: (line) => this.answered.show(line),
    changed: () => this.draw(),
  };

  constructor(private types: RoomType[]) {
    this.offer(types);
    const routes = routeCard(this.transcript, () => this.token.value.trim());
    const controls = h("div", {}, this.joinCard(), this.sendCard(), routes);
    const results = h("div", {}, card("State", this.status, this.caption, this.state), this.transcript.element);
    this.element = h("div", { className: "columns playground" }, controls, results);
    const before = recall<Wish>("room");
    if (before) void this.joined.of(() => this.join(before, true));
  }

  /** A deploy may have changed them. */
  offer(types: RoomType[]): void {
    const [chosen, names] = [this.type.value, types.map(({ name }) => name)];
    this.types = types;
    fill(this.type, ...options(names));
    if (names.includes(chosen)) this.type.value = chosen;
  }

  aimAt(roomId: string): void {
    enter(this.roomId, roomId);
    enter(this.method, "joinById");
  }

  leave(): void {
    this.joins++;
    void this.visit?.connection.close();
  }

  draw(): void {
    const { connection } = this.visit ?? {};
    if (connection?.status === "ended") {
      this.visit = undefined;
      remember("room", undefined);
      return this.draw();
    }
    if (!this.element.isConnected) return;
    const { caption, text } = this.visit?.describe() ?? {};
    const where = connection && [`${STATUS[connection.status]} ${connection.room.name} `, roomLink(connection.roomId)];
    this.inRoom.disabled = !connection;
    refresh(this.status, ...(where ?? ["Not in a room."]));
    refresh(this.caption, caption);
    refresh(this.state, text);
    refresh(this.suggestions, ...options(this.visit?.type?.messages ?? []));
  }

  private joinCard(): HTMLElement {
    const joinOptions = jsonBox("{}");
    const [typeField, idField] = [keptField("Room type", this.type), keptField("Room id", this.roomId)];
    const how = row(keptField("Method", this.method), typeField, idField);
    const byId = () => this.method.value === "joinById";
    const swap = () => ([typeField.hidden, idField.hidden] = [byId(), !byId()]);
    this.method.addEventListener("input", swap);
    swap();
    const wish = (): Wish => ({
      method: METHODS[this.method.selectedIndex],
      target: byId() ? this.roomId.value.trim() : this.type.value,
      options: parse(joinOptions, JSON.parse),
      token: this.token.value.trim(),
    });
    const guest = h("button", { type: "button" }, "New guest");
    guest.onclick = oncePerClick(() => this.joined.of(() => this.becomeGuest()));
    const who = row(keptField("Player token", this.token), guest);
    const last = row(keptField("Options", joinOptions), submit("Join"));
    const join = () => this.joined.of(() => this.join(wish()));
    return card("Join", form(join, who, how, last, this.joined.element));
  }

  private sendCard(): HTMLElement {
    const [type, payload] = [h("input", { required: true }), jsonBox("none, or JSON")];
    type.setAttribute("list", this.suggestions.id);
    // A handler's type may be a number, which the box holds as text.
    const name = () => (this.visit?.type?.messages.find((known) => `${known}` === type.value) ?? type.value) as string;
    const tell = (): Line => {
      const sent = parse(payload);
      if (!this.visit?.connection.send(name(), sent)) throw new Error("There is no connection, so nothing was sent.");
      return ["sent", type.value, sent];
    };
    const ask = async (): Promise<Line> => {
      const [title, sent] = [type.value, parse(payload)];
      this.transcript.add("sent", title, sent);
      return ["reply", title, await this.visit?.connection.request(name(), sent)];
    };
    const actions = row(
      submit("Send"),
      button("Request", () => type.reportValidity() && this.answered.of(ask)),
      button("Leave", () => this.leave()),
    );
    fill(this.inRoom, row(keptField("Message type", type), keptField("Payload", payload)), this.suggestions, actions);
    return card("Send", form(() => this.answered.of(tell), this.inRoom, this.answered.element));
  }

  private async becomeGuest(): Promise<Line> {
    const line = await call("POST", "/auth/anonymous", "{}");
    if (line[0] === "error") return line;
    const { user, token } = line[2] as { user: unknown; token: string };
    enter(this.token, token);
    return ["event", "signed in", user];
  }

  /** A join that fails leaves the player in the room before. */
  private async join(wish: Wish, isReturn = false): Promise<Line> {
    if (!wish.target) throw new Error("Name a room to join.");
    const turn = ++this.joins;
    const visit = await Visit.begin(wish, this.listener, isReturn);
    const { name, roomId, sessionId } = visit.connection.room;
    if (turn === this.joins) {
      this.leave();
      this.visit = visit;
      remember("room", { ...wish, method: "joinById", target: roomId });
      fill(this.answered.element);
      this.draw();
    } else void visit.connection.close();
    return ["event", `joined ${name}`, { roomId, sessionId }];
  }
}

let kept: Playground | undefined;

addEventListener("hashchange", () => {
  if (session.token) return;
  kept?.leave();
  kept = undefined;
  forgetAll();
});

export const playground: View = async (root, query, closed) => {
  const purpose = note("Join any room as a player's client would, with the official Colyseus SDK.");
  const show = (shown: Playground) => {
    fill(root, h("h1", {}, "Playground"), purpose, shown.element);
    if (query.id) shown.aimAt(`${query.id}`);
    shown.draw();
  };
  if (kept) show(kept); // At once, since the server may be away.
  const types = await read<RoomType[]>("types");
  if (kept) kept.offer(types);
  else if (!closed.aborted) show((kept = new Playground(types)));
};
