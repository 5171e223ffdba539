// The model's arithmetic. NaN is a missing value, and a level is its index.
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (values, start = 0) => values.reduce((total, value) => total + value, start);
const exponential = score => Math.exp(clip(score, -500, 500));
const argmax = (values, but = -1) =>
  values.reduce((best, value, i) => (i !== but && (best < 0 || value > values[best]) ? i : best), -1);

// A date is its days since 1970, within the years 1 to 9999.
const dated = a => (a >= -719162 && a < 2932897 ? a : NaN);
const dayOf = a => new Date(Math.floor(dated(a)) * 864e5);
const seconds = days => Math.floor(days * 86400 + 0.5);

const OPERATORS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  mod: (a, b) => a % b,
  neg: a => -a,
  pow: Math.pow,
  square: a => a * a,
  cube: a => a * a * a,
  gt: (a, b) => +(a > b),
  ge: (a, b) => +(a >= b),
  lt: (a, b) => +(a < b),
  le: (a, b) => +(a <= b),
  eq: (a, b) => +(a === b),
  abs: Math.abs,
  log: a => Math.log(Math.abs(a)),
  ln: Math.log,
  log10: Math.log10,
  exp: Math.exp,
  slog: a => Math.sign(a) * Math.log(1 + Math.abs(a)),
  sqrt: Math.sqrt,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  asin: Math.asin,
  acos: Math.acos,
  atan: Math.atan,
  tanh: Math.tanh,
  sigmoid: a => 1 / (1 + Math.exp(-a)),
  hypot: Math.hypot,
  max: Math.max,
  min: Math.min,
  mean2: (a, b) => (a + b) / 2,
  mean3: (a, b, c) => (a + b + c) / 3,
  days: (a, b) => seconds(dated(b) - dated(a)) / 86400,
  month: a => dayOf(a).getUTCMonth() + 1,
  weekday: a => ((dayOf(a).getUTCDay() + 6) % 7) + 1,
  hour: a => ((Math.floor(seconds(dated(a)) / 3600) % 24) + 24) % 24,
};

// A row has each column's value as `given`, and as `filled`.
function evaluate([op, ...args], row) {
  if (op === "constant") return args[0];
  if (op === "column") return row.filled[args[0]];
  if (op === "missing") return +Number.isNaN(row.given[args[0][1]]);
  const operands = args.map(arg => evaluate(arg, row));
  if (operands.some(Number.isNaN)) return row.noResult ?? 0;
  const result = OPERATORS[op](...operands);
  if (Number.isFinite(result)) return result;
  row.fellBack = true;
  return row.noResult ?? 0;
}

function softmax(scores, floor = 0) {
  const top = Math.max(...scores), odds = scores.map(score => Math.exp(score - top));
  const all = sum(odds), span = 1 - scores.length * floor;
  return odds.map(part => floor + span * (part / all));
}

const SHAPES = {
  steps: ({ cuts, entries }, value) => entries[cuts.filter(cut => cut <= value).length].adds,
  levels: ({ groups, entries }, value) => entries[groups.findIndex(g => g.includes(value))]?.adds,
  curve({ at, entries }, value) {
    const i = at.filter(place => place <= value).length - 1;
    if (i < 0 || i === at.length - 1) return entries[Math.max(i, 0)].adds;
    return entries[i].adds.map(
      (low, s) => ((entries[i + 1].adds[s] - low) / (at[i + 1] - at[i])) * (value - at[i]) + low);
  },
};

function effectOf(effect, { formula, flag, columns }, row) {
  if (flag && !evaluate(flag, row)) return effect.otherwise.adds;
  const isMissing = ([c, codes]) => Number.isNaN(row.given[c]) || codes.includes(row.given[c]);
  if (columns.some(isMissing)) return effect.missing?.adds;
  const value = evaluate(formula, row), code = effect.codes?.find(code => code.value === value);
  return code ? code.entry.adds : SHAPES[effect.shape.kind](effect.shape, value);
}

// The probability that a standard normal value is below z: a series, or a continued fraction.
function normalCdf(z) {
  const size = Math.abs(z), density = Math.exp((-size * size) / 2) / Math.sqrt(2 * Math.PI);
  let series = 0, fraction = size;
  for (let n = 300; n > 0; n--) {
    series = ((1 + series) * size * size) / (2 * n + 1);
    fraction = size + n / fraction;
  }
  const tail = size < 2 ? 0.5 - density * size * (1 + series) : density / fraction;
  return z < 0 ? tail : 1 - tail;
}

function likelihoods(part, value) {
  if (part.kind === "frequencies") return part.likelihoods[value];
  const units = value / part.precision, half = part.precision / 2;
  const whole = Math.abs(units % 1) === 0.5 ? 2 * Math.round(units / 2) : Math.round(units);
  return part.means.map((mean, k) => {
    const offset = -Math.abs(whole * part.precision - mean), spread = part.deviations[k];
    return Math.max(normalCdf((offset + half) / spread) - normalCdf((offset - half) / spread), 1e-75);
  });
}

// The branch that a test chooses, or -1 for a missing value.
function branchOf(test, valueOf, alsoEqual) {
  const value = test.kind === "rule" ? null : valueOf(test.feature);
  if (test.kind === "cut") {
    return Number.isNaN(value) ? -1 : +(value > test.threshold && value !== alsoEqual.get(test.threshold));
  }
  if (test.kind === "groups") return test.groups.findIndex(group => group.includes(value));
  const held = test.conditions.map(({ test, branch, if_missing }) => {
    const taken = branchOf(test, valueOf, alsoEqual);
    return taken < 0 ? if_missing : taken === branch;
  });
  return +!(test.needs_all ? held.every(Boolean) : held.some(Boolean));
}

// Each gives `scores` and the `parts` that features add to them, or `proba` and `paths`.
const SCORERS = {
  additive(scorer, row, model) {
    const { intercepts, points: card } = scorer, nothing = intercepts.map(() => 0);
    const added = scorer.effects.map((e, f) => effectOf(e, scorer.operands[f], row) ?? nothing);
    const gained = sum(added.map(adds => adds[0]));
    const scores = intercepts.map((start, s) =>
      card ? start + card.log_odds * gained : sum(added.map(adds => adds[s]), start));
    const byClass = adds => (model.classes.length === 2 ? [0, ...adds] : adds);
    const parts = added.map((adds, feature) => ({
      feature,
      adds: byClass(card ? [card.log_odds * (adds[0] - scorer.centres[feature])] : adds),
      points: card && adds[0],
    }));
    return { scores: byClass(scores), parts, points: card && (card.base ?? 0) + gained };
  },
  equation: (scorer, row, model) => ({ scores: [evaluate(model.features[0], { ...row, noResult: NaN })], parts: [] }),
  linear(scorer, row, model) {
    const scores = [...scorer.intercepts], parts = new Map();
    scorer.terms.forEach(({ feature, coefficients, mean = 0 }, t) => {
      const value = clip(evaluate(model.features[feature], row), ...scorer.bounds[t]);
      coefficients.forEach((weight, s) => (scores[s] += weight * value));
      const adds = coefficients.map((w, s) => (parts.get(feature)?.adds[s] ?? 0) + w * (value - mean));
      parts.set(feature, { feature, adds });
    });
    return { scores, parts: [...parts.values()], floor: scorer.floor };
  },
  bayes(scorer, row, model) {
    const parts = scorer.features.map((part, feature) => {
      const value = evaluate(model.features[feature], row);
      const shares = Number.isNaN(value) ? scorer.priors.map(() => 1) : likelihoods(part, value);
      return { feature, adds: shares.map(Math.log) };
    });
    const scores = scorer.priors.map((p, k) => sum(parts.map(part => part.adds[k]), Math.log(p)));
    return { scores, parts };
  },
  tree({ nodes, steps, also_equal }, row, model) {
    const alsoEqual = new Map(also_equal);
    const valueOf = feature => evaluate(model.features[feature], row);
    const proba = model.classes.map(() => 0), paths = [], pending = [[0, 1, []]];
    while (pending.length) {
      const [index, share, path] = pending.pop(), node = nodes[index];
      if (!node.test) {
        node.proba.forEach((p, k) => (proba[k] += share * p));
        paths.push({ share, path });
        continue;
      }
      const taken = branchOf(node.test, valueOf, alsoEqual), why = taken < 0 ? " (taken for a missing value)" : "";
      for (const [branch, child] of [...node.children.entries()].reverse()) {
        const part = taken < 0 ? node.gap_shares[branch] : +(branch === taken);
        if (part) pending.push([child, share * part, [...path, steps[child] + why]]);
      }
    }
    return { proba, paths };
  },
};

// Each gives the `prediction`, and says how much a part pushes the row towards it.
const ONE_SCORE = { push: adds => adds[0] };
const LINKS = {
  identity: ({ scores }) => ({ ...ONE_SCORE, prediction: scores[0] }),
  log: ({ scores }, model, exposure) => ({ ...ONE_SCORE, prediction: exponential(scores[0]) * exposure }),
  hazards({ scores }, model) {
    const ratio = exponential(scores[0]);
    const survival = model.link.hazards.map(([time, hazard]) => [time, Math.exp(-hazard * ratio)]);
    return { ...ONE_SCORE, prediction: scores[0], ratio, survival };
  },
  classes({ scores, floor, proba = softmax(scores, floor) }, { positive, threshold }) {
    const isPositive = threshold !== null && proba[positive] >= threshold;
    const prediction = isPositive ? positive : argmax(proba, threshold === null ? -1 : positive);
    const favoured = proba.length === 2 ? positive : prediction, rival = argmax(scores ?? proba, favoured);
    return { prediction, proba, favoured, rival, push: adds => adds[favoured] - adds[rival] };
  },
};

// `values` has a number for each of the model's fields.
function calculate(model, values) {
  const row = { given: {}, filled: {}, fellBack: false };
  model.fields.forEach(({ column, fill }, i) => {
    row.given[column] = values[i];
    row.filled[column] = Number.isNaN(values[i]) ? fill ?? NaN : values[i];
  });
  const scored = SCORERS[model.scorer.kind](model.scorer, row, model);
  const result = LINKS[model.link.kind](scored, model, values[model.exposure] ?? 1);
  const reasons = scored.parts?.map(part => ({ ...part, push: result.push(part.adds) }));
  return { ...scored, ...result, reasons: reasons?.sort((a, b) => b.push - a.push), fellBack: row.fellBack };
}
