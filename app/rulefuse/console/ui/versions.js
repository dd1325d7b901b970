import { h } from "../core/dom.js";
import { date, size } from "../core/format.js";
import { button } from "./forms.js";
import { table } from "./table.js";
import { toast } from "./toast.js";
import { badge, card } from "./widgets.js";

/**
 * The versions that the API lists at `path`, with a way to make another one live.
 * `columns` and `links(row, activate)` are what only this kind of model has.
 */
export function versionsCard(api, path, models, { columns, links, changed }) {
  const live = models.find((row) => row.active)?.model;

  async function activate({ model }) {
    await api.post(`${path}/${model}/activate`);
    toast(`Model ${model} is live.`);
    await changed();
  }

  const state = (row) => {
    if (row.active) return badge("good", "live");
    return row.held_back && [badge("warn", "not live"), h("p.muted.small", row.held_back)];
  };
  const actions = (row) => [
    links?.(row, () => activate(row)),
    !row.active &&
      button(row.model < live ? "Roll back" : "Activate", () => activate(row), { kind: "small" }),
  ];
  const all = [
    ["Model", (row) => [h("strong", row.model), " ", state(row)], "grow"],
    ["Trained", (row) => date(row.created_at), "fact"],
    ...columns,
    ["Size", (row) => size(row.bytes), "figure"],
    ["Actions", actions, "actions"],
  ];
  return card("Versions", table(all, models));
}
