// Reads the form and shows the result. Users' text only ever enters the page as text.
const MODEL = JSON.parse(document.getElementById("model").textContent);
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className && { className });
  made.append(...children);
  return made;
}

const short = (value, digits) =>
  Math.abs(value) >= 10 ** digits && Math.abs(value) < 1e15 ? value.toFixed(0) : String(+value.toPrecision(digits));
const signed = value => (value > 0 ? "+" : "") + short(value, 3).replace("-", "−");

function percent(share) {
  if (share > 0 && share < 1e-4) return "<0.01%";
  if (share < 1 && share > 0.9999) return ">99.99%";
  return (100 * share).toFixed(Math.min(share, 1 - share) < 0.01 ? 2 : 1) + "%";
}

function readDate(text) {
  const [, day, time = "00:00"] = text.match(/^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?))?$/) ?? [];
  const moment = new Date(`${day}T${time}Z`);
  // A browser would turn 30 February into March.
  if (!moment.toJSON()?.startsWith(day)) return { error: "Type a date, as in 2024-01-31 or 2024-01-31 14:30." };
  return { value: moment.getTime() / 1000 / 86400 };
}

// A field's value, and an `error` that stops the calculation or a `warning` that does not.
function read(field, i) {
  const input = byId("field-" + i), text = input.value.trim().replace("−", "-");
  if (field.levels) return { value: input.selectedIndex ? input.selectedIndex - 1 : NaN };
  if (field.markers.includes(text) || (text && field.markers.includes(Number(text)))) return { value: NaN };
  if (field.is_date && text) {
    const date = readDate(text);
    return field.markers.includes(date.value) ? { value: NaN } : date;
  }
  const value = text ? Number(text) : NaN;
  if (text && !(NUMBER.test(text) && Number.isFinite(value))) {
    return { error: "Type a number, with a point for decimals and no commas." };
  }
  if (i === MODEL.exposure && !(value >= 0)) return { error: "The exposure is needed: 0 or more." };
  const [low, high] = field.range ?? [];
  const side = field.codes.includes(value) ? "" : value < low ? "below" : value > high ? "above" : "";
  return { value, warning: side && `Out of range: ${side} every training row.` };
}

// Lines of a label, its text, and the exact value. The first is the headline.
function linesOf(result) {
  const { subject, time } = MODEL.words, { prediction, proba } = result;
  if (result.survival) {
    const risks = result.survival.map(([t, share]) => [`Risk by time ${t}${time === "time" ? "" : ` (${time})`}`, percent(1 - share), 1 - share]);
    return [
      ...risks.reverse(),
      ["Hazard ratio, against a score of 0", short(result.ratio, 3), result.ratio],
      ["Risk score", short(prediction, 3), prediction],
    ];
  }
  if (Number.isNaN(prediction)) return [[subject, "undefined for these values", ""]];
  if (!proba) return [[subject, short(prediction, 4), prediction]];
  const rule = MODEL.threshold === null ? "Likeliest class" : `Class, at a threshold of ${percent(MODEL.threshold)}`;
  const decision = [rule, MODEL.classes[prediction], MODEL.classes[prediction]];
  const shares = proba.map((p, k) => [`Probability of ${MODEL.classes[k]}`, percent(p), p]);
  if (proba.length > 2) return [decision, ...shares.sort((a, b) => b[2] - a[2])];
  const points = result.points === undefined ? [] : [["Total points", String(result.points), result.points]];
  return [[subject, ...shares[MODEL.positive].slice(1)], ...points, decision];
}

function line([label, text, value]) {
  return element("div", "line", element("span", "", label), Object.assign(element("data", "", text), { value }));
}

function pathsOf({ paths }) {
  return paths.flatMap(({ share, path }) => [
    element("p", "quiet", share < 1 ? `${percent(share)} of the row takes these branches:` : "The row takes these branches:"),
    element("ol", "", ...(path.length ? path : ["always"]).map(step => element("li", "", step))),
  ]);
}

function reasonsOf({ reasons, proba, favoured, rival }) {
  const largest = Math.max(...reasons.map(reason => Math.abs(reason.push))) || 1;
  const isFactor = MODEL.link.kind === "log", isCard = Boolean(MODEL.scorer.points);
  const unit = proba?.length > 2 ? `log odds of ${MODEL.classes[favoured]} rather than ${MODEL.classes[rival]}` : MODEL.words.unit;
  const what = isFactor ? `Each effect's ${unit}` : `What each effect adds to the ${unit}`;
  const caption = `${what}${MODEL.is_centred ? ", against the usual training row" : ""}.`;
  const rows = reasons.map(({ feature, push, points }) => {
    const bar = element("span", push > 0 ? "up" : "down");
    bar.style.width = (50 * Math.abs(push)) / largest + "%";
    const amount = isCard ? `${points} pt` : isFactor ? "×" + short(exponential(push), 3) : signed(push);
    const data = Object.assign(element("data", "", amount), { value: push });
    return element("li", "", element("span", "name", MODEL.names[feature]), element("span", "bar", bar), data);
  });
  const text = isCard ? `Each effect's points. A bar to the right raises the ${unit}, against the usual training row.` : caption;
  return rows.length ? [element("p", "quiet", text), element("ol", "reasons", ...rows)] : [];
}

function update() {
  const cells = MODEL.fields.map(read);
  cells.forEach(({ error, warning }, i) => {
    byId("field-" + i).setAttribute("aria-invalid", Boolean(error));
    byId("field-" + i).parentNode.className = "field" + (error ? " error" : warning ? " warning" : "");
    byId("mark-" + i).textContent = error || warning || "";
  });
  const named = test => MODEL.fields.filter((_, i) => test(cells[i])).map(field => field.name).join(", ");
  const invalid = named(cell => cell.error), outside = named(cell => cell.warning);
  const blank = named(cell => Number.isNaN(cell.value));
  const result = invalid ? null : calculate(MODEL, cells.map(cell => cell.value));
  const [headline, ...others] = result ? linesOf(result).map(line) : [element("div", "line", `No result: check ${invalid}.`)];
  const cautions = [
    outside && `Out of range: ${outside}. Treat the result as a guess.`,
    blank && `Left blank, and taken as missing: ${blank}.`,
    result?.fellBack && "A step of a formula has no result, as when dividing by 0, and is taken as 0.",
  ];
  byId("headline").replaceChildren(headline);
  byId("results").replaceChildren(...others);
  byId("cautions").replaceChildren(...cautions.filter(Boolean).map(text => element("li", "", text)));
  byId("reasons").replaceChildren(...(!result ? [] : result.paths ? pathsOf(result) : reasonsOf(result)));
}

byId("row").addEventListener("input", update);
byId("row").addEventListener("submit", event => event.preventDefault());
byId("row").addEventListener("reset", () => setTimeout(update));
addEventListener("pageshow", update);
update();
