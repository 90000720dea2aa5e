// One run: its timeline beside the screen at the chosen moment.

import { ask, badge, dollars, fault, fill, html, link, when } from "./dom.js";
import { picture } from "./screen.js";

const SAID = {
  TaskSubmitted: (e) => `Submitted by ${e.task.submitter || "someone"}`,
  TaskMatched: (e) => `Match (${e.verdict}): ${e.reason}`,
  RunClaimed: () => "Claimed a device",
  DeviceStarted: (e) => `Started ${e.device}`,
  ScreenObserved: () => "New screen",
  ActionStarted: (e) => e.description,
  ActionHeldBack: (e) => `Held back: ${e.reason}`,
  StepConfirmed: (e) => `${e.state} ${e.skipped ? "already holds" : "confirmed"}`,
  ValueRead: (e) => `Read ${e.name}: ${e.value}`,
  DeviationFound: (e) => `${e.deviation.level} deviation: ${e.deviation.detail}`,
  ModelCalled: (e) =>
    `Model call to ${e.purpose}: ${e.input_tokens} tokens in, ${e.output_tokens} out, ${e.seconds.toFixed(1)} s, ${dollars(e.cost)}`,
  RunEvaluated: (e) => `The ${e.by} says: ${e.passed ? "done" : "not done"}. ${e.reason}`,
  RunFinished: (e) => `${e.result.outcome}: ${e.result.reason}`,
};

function said(event) {
  const words = event.type.replace(/(?<=.)[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const detail = event.reason ?? event.error ?? event.description;
  return SAID[event.type]?.(event) ?? (detail ? `${words}: ${detail}` : words);
}

/** Each event, with what was on the screen then. An action's sending adds nothing to its start. */
function moments(events) {
  let screen, image;
  return events.flatMap((event) => {
    if (event.type === "ScreenObserved") [screen, image] = [event.screen, null];
    if (event.type === "ScreenshotTaken") image = event.image;
    return event.type === "ActionSent" ? [] : [{ event, screen, image }];
  });
}

function heading(run, parent, onclick) {
  const facts = [
    run.code !== "done" && run.code,
    run.route && run.route !== "none" ? `${run.kind}, ${run.route}` : run.kind,
    run.outcome && `${run.seconds.toFixed(2)} s`,
    run.outcome && `${run.llm_calls} model calls${run.llm_calls ? `, ${dollars(run.cost)}` : ""}`,
    run.skill && link("skill", { id: run.skill, version: run.version }, run.version ? `skill version ${run.version}` : "skill"),
    run.learned && link("skill", { id: run.learned }, "learned skill"),
    parent && link("run", { id: parent }, "run on trial"),
    when(run.time),
    run.target,
    html("code", {}, run.run_id),
  ];
  return [
    html("button", { class: "debug", onclick }, "Rerun with today's code"),
    html("h1", {}, run.instruction),
    html("p", { class: "facts" }, badge(run.outcome ?? "running"), facts.filter(Boolean).map((fact) => html("span", {}, fact))),
  ];
}

export function run(root, { id }) {
  const [head, rerun, stage, detail] = ["header", "pre", "div", "div"].map((tag) => html(tag));
  const timeline = html("ol", { class: "card timeline", "aria-label": "Timeline", onkeydown });
  let [all, chosen, follows] = [[], -1, false];
  fill(root, head, rerun, html("div", { class: "split" }, timeline, html("section", {}, stage, detail)));

  function onkeydown(key) {
    const button = timeline.querySelectorAll("button")[chosen + { ArrowDown: 1, ArrowUp: -1 }[key.key]];
    if (!button) return;
    key.preventDefault();
    button.focus();
    button.click();
  }

  async function choose(index) {
    const { event, screen, image } = all[(chosen = index)];
    timeline.querySelectorAll("button").forEach((button, at) => button.setAttribute("aria-current", at === index));
    timeline.children[index].scrollIntoView({ block: "nearest" });
    const cause = all.findIndex((each) => each.event.id === event.cause);
    const because = cause >= 0 && [", because of ", html("button", { onclick: () => choose(cause) }, all[cause].event.type)];
    const fields = html("details", {}, html("summary", {}, "All fields"), html("pre", {}, JSON.stringify(event, null, 2)));
    fill(detail, html("p", { class: "cause" }, `${event.type} from ${event.stage}`, because), fields);
    const shown = screen ? await picture(screen, image, event.element).catch(fault) : html("p", { class: "card" }, "No screen yet.");
    if (chosen !== index) return;
    fill(stage, shown);
    stage.querySelector(".chosen")?.scrollIntoView({ block: "center", container: "nearest" });
  }

  async function debug() {
    fill(rerun, "Rerunning…");
    fill(rerun, await ask("debug", { id }).catch((error) => error.message));
  }

  function entry({ event }, index) {
    const onclick = () => ((follows = false), choose(index));
    const marks = [event.commit && badge("commit"), event.by === "model" && badge("model")];
    const time = html("time", {}, `${(event.time - all[0].event.time).toFixed(2)} s`);
    return html("li", { "data-type": event.type }, html("button", { onclick }, time, html("span", {}, said(event), marks)));
  }

  return async () => {
    const { run, parent, events } = await ask("run", { id });
    const known = all.length;
    all = moments(events);
    if (all.length === known) return;
    fill(head, heading(run, parent, debug));
    timeline.append(...all.slice(known).map((moment, at) => entry(moment, known + at)));
    follows ||= !known && !run.outcome;
    // A run that worked opens on its last action, and any other on its end.
    const telling = run.ok && !follows ? all.findLastIndex(({ event }) => event.type === "ActionStarted") : -1;
    if (follows || !known) await choose(telling < 0 ? all.length - 1 : telling);
  };
}
