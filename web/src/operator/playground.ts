/** An ordinary client, on the official SDK. It has none of the operator's rights. */

import { Client, type Room } from "@colyseus/sdk";

import { serverEndpoint } from "../engine/server";
import { parseJson } from "../json";
import { read, send } from "./api";
import { button, card, field, fill, form, h, note, refresh, submit } from "./dom";
import { oneLine, pretty } from "./format";
import { Transcript } from "./transcript";
import { type View, explain, roomLink } from "./view";

interface RoomType {
  name: string;
  messages: (string | number)[];
}

const METHODS = ["joinOrCreate", "create", "join", "joinById"] as const;
const TICKET = "a ticket, for a hosted room";

function choice(names: readonly string[]): HTMLSelectElement {
  return h("select", {}, ...names.map((name) => h("option", { value: name }, name)));
}

function jsonBox(placeholder: string): HTMLTextAreaElement {
  return h("textarea", { rows: 1, placeholder, spellcheck: false });
}

function parse(box: HTMLTextAreaElement): unknown {
  try {
    return box.value.trim() ? JSON.parse(box.value) : undefined;
  } catch (error) {
    throw new Error(`${box.ariaLabel} is not JSON: ${explain(error)}`);
  }
}

function row(...children: HTMLElement[]): HTMLElement {
  return h("div", { className: "row" }, ...children);
}

class Playground {
  private readonly transcript = new Transcript();
  private readonly token = h("input", { placeholder: "none", autocomplete: "off" });
  private readonly firstMessage = choice(["none", TICKET]);
  private readonly status = note("Not in a room.");
  private readonly state = h("pre", { className: "state", tabIndex: 0 });
  private readonly suggestions = h("datalist", { id: "message-types" });
  private readonly inRoom = h("fieldset", { disabled: true });
  private room: Room | undefined;

  constructor(
    private readonly types: RoomType[],
    private readonly closed: AbortSignal,
  ) {
    closed.addEventListener("abort", () => this.leave());
  }

  layOut(roomId: string): HTMLElement {
    const controls = h("div", {}, this.joinCard(roomId), this.sendCard(), this.routeCard());
    const results = h("div", {}, this.transcript.element, card("State", this.status, this.state));
    return h("div", { className: "columns" }, controls, results);
  }

  /** Whatever goes wrong goes into the transcript. */
  private attempt(action: () => unknown): () => Promise<void> {
    return async () => {
      try {
        await action();
      } catch (error) {
        this.transcript.add("error", explain(error));
      }
    };
  }

  private joinCard(roomId: string): HTMLElement {
    const [method, type] = [choice(METHODS), choice(this.types.map(({ name }) => name))];
    const [id, options] = [h("input", { value: roomId }), jsonBox("{}")];
    const [typeField, idField] = [field("Room type", type), field("Room id", id)];
    const byId = () => method.value === "joinById";
    const swap = () => ([typeField.hidden, idField.hidden] = [byId(), !byId()]);
    method.value = roomId ? "joinById" : "joinOrCreate";
    method.onchange = swap;
    swap();
    const target = () => (byId() ? id.value.trim() : type.value);
    const join = this.attempt(() =>
      this.join(METHODS[method.selectedIndex], target(), parse(options)),
    );
    const how = row(field("Method", method), typeField, idField);
    const last = row(field("First message", this.firstMessage), submit("Join"));
    return card("Join", form(join, this.tokenRow(), how, row(field("Options", options)), last));
  }

  private sendCard(): HTMLElement {
    const [type, payload] = [h("input", { required: true }), jsonBox("none, or JSON")];
    type.setAttribute("list", this.suggestions.id);
    const message = (): [string | number, unknown] => {
      const known = this.messageTypes().find((name) => String(name) === type.value);
      const parts: [string | number, unknown] = [known ?? type.value, parse(payload)];
      this.transcript.add("sent", type.value, parts[1]);
      return parts;
    };
    const tell = this.attempt(() => this.room?.send(...message()));
    const ask = this.attempt(async () => {
      this.transcript.add("reply", type.value, await this.room?.request(...message()));
    });
    const actions = row(
      submit("Send"),
      button("Request", ask),
      button("Leave", () => this.leave()),
    );
    const what = row(field("Message type", type), field("Payload", payload));
    fill(this.inRoom, what, this.suggestions, actions);
    return card("Send", form(tell, this.inRoom));
  }

  private tokenRow(): HTMLElement {
    // Not `client.auth`, which would overwrite the token of a guest who plays in this browser.
    const guest = this.attempt(async () => {
      const reply = await send<{ user: unknown; token: string }>("POST", "auth/anonymous", {});
      this.token.value = reply.token;
      this.transcript.add("event", "signed in", reply.user);
    });
    return row(field("Player token", this.token), button("New guest", guest));
  }

  private routeCard(): HTMLElement {
    const method = choice(["GET", "POST", "PUT", "PATCH", "DELETE"]);
    const [path, body] = [
      h("input", { placeholder: "/auth/userdata", required: true }),
      jsonBox("none"),
    ];
    const call = this.attempt(async () => {
      const route = path.value.trim().replace(/^\//, "");
      const json = method.value === "GET" ? undefined : parse(body);
      const reply = await send(method.value, route, json, this.token.value.trim());
      this.transcript.add("reply", `${method.value} /${route}`, reply);
    });
    return card(
      "Call a route",
      note("As the same player, to make what a join needs."),
      form(
        call,
        row(field("Verb", method), field("Path", path)),
        row(field("Body", body), submit("Call")),
      ),
    );
  }

  private messageTypes(): (string | number)[] {
    return this.types.find(({ name }) => name === this.room?.name)?.messages ?? [];
  }

  private async join(
    method: (typeof METHODS)[number],
    target: string,
    options: unknown,
  ): Promise<void> {
    const client = new Client(serverEndpoint());
    client.auth.token = this.token.value.trim();
    const room: Room = await client[method](target, options);
    this.leave();
    this.enter(room);
    this.listen(room);
    this.transcript.add("event", `joined ${room.name}`, {
      roomId: room.roomId,
      sessionId: room.sessionId,
    });
    if (this.closed.aborted) this.leave();
    else if (this.firstMessage.value === TICKET) await this.showTicket(room);
  }

  /** A hosted room waits only seconds for it, which is too few to paste one. */
  private async showTicket(room: Room): Promise<void> {
    const [wanted, token] = [{ roomId: room.roomId }, this.token.value.trim()];
    const { ticket } = await send<{ ticket: string }>("POST", "auth/ticket", wanted, token);
    room.send("ticket", ticket);
    this.transcript.add("sent", "ticket");
  }

  private listen(room: Room): void {
    const { transcript } = this;
    room.onMessage("*", (type, payload) => transcript.add("heard", String(type), payload));
    room.onStateChange((state) => refresh(this.state, pretty(parseJson(oneLine(state)))));
    room.onError((code, message) => transcript.add("error", `${code} ${message ?? ""}`));
    room.onDrop((code) => transcript.add("event", "dropped", { code }));
    room.onReconnect(() => transcript.add("event", "reconnected"));
    room.onLeave((code) => {
      transcript.add("event", `left ${room.name}`, { code });
      if (this.room === room) this.enter(undefined);
    });
  }

  private enter(room: Room | undefined): void {
    this.room = room;
    this.inRoom.disabled = !room;
    fill(this.state);
    fill(this.status, ...(room ? [`In ${room.name} `, roomLink(room.roomId)] : ["Not in a room."]));
    fill(
      this.suggestions,
      ...this.messageTypes().map((name) => h("option", { value: String(name) })),
    );
  }

  private leave(): void {
    void this.room?.leave();
    this.enter(undefined);
  }
}

export const playground: View = async (root, query, closed) => {
  const panels = new Playground(await read<RoomType[]>("types"), closed).layOut(
    String(query.id ?? ""),
  );
  const purpose = note("Join any room as a player's client would, with the official Colyseus SDK.");
  fill(root, h("h1", {}, "Playground"), purpose, panels);
};
