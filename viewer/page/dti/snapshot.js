// All that undo and a reload bring back, as text. It leaves out where the slices and the cameras are.
import { Bundle } from "./bundle.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */

/** @param {Workspace} workspace */
export function snapshotOf(workspace) {
  return JSON.stringify({ plans: workspace.bundles.map((bundle) => bundle.plan()), look: workspace.look });
}

/**
 * A bundle whose fibres it changes becomes the active one, so that the change can be seen.
 * @param {Workspace} workspace
 * @param {string} snapshot
 */
export function restore(workspace, snapshot) {
  /** @type {{plans: import("./bundle.js").Plan[], look: object}} */
  const { plans, look } = JSON.parse(snapshot);
  const { bundles: earlier, active, chosen } = workspace;
  const place = chosen && active?.regions.indexOf(chosen);
  const recipes = new Map(earlier.map((bundle) => [bundle, JSON.stringify(bundle.recipe())]));
  Object.assign(workspace.look, look);
  const bundles = plans.map((plan) =>
    Object.assign(earlier.find(({ id }) => id === plan.id) ?? new Bundle(plan, workspace), plan),
  );
  for (const bundle of earlier) if (!bundles.includes(bundle)) bundle.cancel();
  for (const bundle of bundles) bundle.catchUp();
  const changed = bundles.filter((bundle) => recipes.get(bundle) !== JSON.stringify(bundle.recipe()));
  const stays = active && bundles.includes(active) ? active : bundles.at(-1);
  const next = changed.filter(({ visible }) => visible).at(-1) ?? stays;
  const region = next === active ? next?.regions[place ?? -1] : undefined;
  Object.assign(workspace, { bundles, active: next, chosen: region ?? next?.seed, placing: undefined });
  workspace.changed();
}
