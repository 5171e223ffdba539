"""The helpers of exported modules. Each module gets a copy of those that it uses.

They may use only the standard library, and carry no annotations, so that they run on any
Python from 3.8 on.
"""

# mypy: ignore-errors

import bisect
import datetime
import math
import numbers
import re
import unicodedata


def read_cell(row, column):
    """A row's value, or None for None, NaN and the like."""
    if column not in row:  # A name may have lost its line breaks when the training file was read.
        column = next((key for key in row if str(key).split() == column.split()), column)
    if column not in row:
        raise ValueError(f"The row lacks the column {column!r}. Give None if it is missing.")
    value = row[column]
    try:
        return None if value != value else value
    except TypeError:  # pandas.NA is neither equal nor unequal to itself.
        return None


def read_number(row, column):
    """A numeric column's value, or None where it is missing or blank."""
    value = read_cell(row, column)
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        # As text, single precision gives 1.1 and not 1.100000023841858.
        number = float(str(value) if type(value).__name__ == "float32" else value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"Column {column!r} is numeric but holds {value!r}.") from None
    if math.isinf(number):
        raise ValueError(f"Column {column!r} holds an infinity.")
    return None if math.isnan(number) else number


def read_marked(row, column, markers):
    """As `read_number`, where the markers, texts or numbers, stand for a missing value too."""
    value = read_cell(row, column)
    if isinstance(value, str) and value.strip() in markers:
        return None
    number = read_number(row, column)
    return None if number in markers else number


def read_date(row, column, order=None, markers=()):
    """A date, or its text as in 2024-01-31 or in the given order, as days since 1970 in UTC."""
    value = read_cell(row, column)
    text = "" if value is None else level_text(value).strip()
    if not text or text in markers:
        return None
    parts = re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d\b)(.*)", text)
    if parts and order in ("day-first", "month-first"):
        first, second = parts.group(2, 1) if order == "day-first" else parts.group(1, 2)
        century = "" if len(parts[3]) > 2 else "20" if parts[3] < "40" else "19"
        clock = re.sub(r" (\d):", r" 0\1:", parts[4])
        text = f"{century}{parts[3]}-{first:0>2}-{second:0>2}{clock}"
    try:
        moment = datetime.datetime.fromisoformat(re.sub(r"\.\d+", "", text.replace("Z", "+00:00")))
    except ValueError:
        raise ValueError(f"Column {column!r} needs a date such as 2024-01-31: {value!r}.") from None
    since = moment.replace(tzinfo=None) - datetime.datetime(1970, 1, 1)
    days = (since - (moment.utcoffset() or datetime.timedelta())).total_seconds() / 86400
    return None if days in markers else days


def date_of(number):
    """The day of a date that is given as days since 1970."""
    return datetime.date.fromordinal(math.floor(number) + 719163)


def seconds_between(start, end):
    return date_of(start) and date_of(end) and math.floor((end - start) * 86400 + 0.5)


def read_level(row, column, levels):
    """A categorical column's level, or None where it is missing or was not seen in training."""
    value = read_cell(row, column)
    if value is None:
        return None
    text = level_text(value)
    if text in levels:
        return text
    wanted, spellings = plain_spelling(text), {level: plain_spelling(level) for level in levels}
    if sorted(spellings.values()) == ["false", "true"]:
        wanted = {"0": "false", "1": "true"}.get(wanted, wanted)
    alike = [level for level in levels if spellings[level] == wanted]
    return alike[0] if len(alike) == 1 else None


def level_text(value):
    """One text for 3, 3.0 and "3", and one for True and "true"."""
    if type(value).__name__ in ("bool", "bool_"):
        return "true" if value else "false"
    if isinstance(value, numbers.Real) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def plain_spelling(text):
    """A level without its case, spacing, final full stop, or the padding of a whole number."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    if text.endswith(".") and text[-2:-1].isalnum():
        text = text[:-1]
    whole = re.fullmatch(r"(-?)0*([0-9]+)(?:\.0*)?", text)
    return whole[1] + whole[2] if whole else text


def filled(value, default):
    return default if value is None else value


NO_RESULT = 0.0


def protected(operation):
    """An operation with a missing operand, or with no finite result, gives NO_RESULT."""

    def apply(*operands):
        if None in operands:
            return NO_RESULT
        try:
            result = float(operation(*operands))
        except (ArithmeticError, ValueError):
            return NO_RESULT
        return result if math.isfinite(result) else NO_RESULT

    return apply


add = protected(lambda a, b: a + b)
subtract = protected(lambda a, b: a - b)
multiply = protected(lambda a, b: a * b)
divide = protected(lambda a, b: a / b)
remainder = protected(math.fmod)
negate = protected(lambda a: -a)
power = protected(math.pow)
square = protected(lambda a: a * a)
cube = protected(lambda a: a * a * a)
above = protected(lambda a, b: a > b)
at_least = protected(lambda a, b: a >= b)
below = protected(lambda a, b: a < b)
at_most = protected(lambda a, b: a <= b)
equal = protected(lambda a, b: a == b)
absolute = protected(abs)
log = protected(lambda a: math.log(abs(a)))
ln = protected(math.log)
log10 = protected(math.log10)
exp = protected(math.exp)
signed_log = protected(lambda a: math.copysign(math.log(1 + abs(a)), a))
sqrt = protected(math.sqrt)
sin = protected(math.sin)
cos = protected(math.cos)
tan = protected(math.tan)
asin = protected(math.asin)
acos = protected(math.acos)
atan = protected(math.atan)
tanh = protected(math.tanh)
sigmoid = protected(lambda a: 1 / (1 + math.exp(-a)) if a > -709.782712893 else 0.0)
hypot = protected(math.hypot)
larger = protected(max)
smaller = protected(min)
mean_of_two = protected(lambda a, b: (a + b) / 2)
mean_of_three = protected(lambda a, b, c: (a + b + c) / 3)
days_between = protected(lambda a, b: seconds_between(a, b) / 86400)
month_of = protected(lambda a: date_of(a).month)
weekday_of = protected(lambda a: date_of(a).isoweekday())
hour_of = protected(lambda a: seconds_between(0, a) // 3600 % 24)


def is_missing(value):
    return float(value is None)


def clip(value, lowest, highest):
    return min(max(value, lowest), highest)


def not_a_code(value, codes):
    return None if value in codes else value


def if_known(value, *columns):
    """A formula is missing if one of its columns is."""
    return None if None in columns else value


def on_curve(value, places, amounts, codes=(), missing=0):
    """Straight between two places, and level beyond the ends."""
    if value is None or value in codes:
        return missing if value is None else codes[value]
    i = bisect.bisect_right(places, value) - 1
    if not 0 <= i < len(places) - 1:
        return amounts[max(i, 0)]
    slope = (amounts[i + 1] - amounts[i]) / (places[i + 1] - places[i])
    return slope * (value - places[i]) + amounts[i]


def in_band(value, cuts, amounts, codes=(), missing=0):
    """A value equal to a cut lies in the band above it."""
    if value is None or value in codes:
        return missing if value is None else codes[value]
    return amounts[bisect.bisect_right(cuts, value)]


def of_level(value, amounts, missing=0):
    return missing if value is None else amounts.get(value, 0)


def read_exposure(row, column):
    exposure = read_number(row, column)
    if exposure is None or exposure < 0:
        raise ValueError(f"The exposure {column!r} is missing or negative.")
    return exposure


def exponential(score):
    """The bounds keep the result finite."""
    return math.exp(clip(score, -500.0, 500.0))


def normalised(amounts):
    total = sum(amounts)
    return [amount / total for amount in amounts]


def softmax(scores):
    highest = max(scores)
    return normalised([math.exp(score - highest) for score in scores])


def add_up(outcome, totals, share=1.0):
    """An outcome is a leaf's probabilities, or a list of outcomes, each with its share."""
    if isinstance(outcome, dict):
        for label, probability in outcome.items():
            totals[label] += share * probability
    else:
        for part, branch in outcome:
            add_up(branch, totals, share * part)
    return totals


def normal_cdf(z):
    return math.erfc(-z * math.sqrt(0.5)) / 2


def normal_likelihoods(value, precision, means, deviations):
    """For each class, the probability of a value that rounds to the same multiple of precision."""
    if value is None:
        return None
    rounded = round(value / precision, 0) * precision
    likelihoods = []
    for mean, deviation in zip(means, deviations):  # noqa: B905
        # Mirrored into the lower tail, where the difference below keeps its digits.
        offset = -abs(rounded - mean)
        upper = normal_cdf((offset + precision / 2) / deviation)
        lower = normal_cdf((offset - precision / 2) / deviation)
        likelihoods.append(max(upper - lower, 1e-75))
    return likelihoods


def naive_bayes(priors, likelihoods):
    """A feature whose value is missing has None for its likelihoods, and adds nothing."""
    scores = [math.log(prior) for prior in priors]
    for by_class in filter(None, likelihoods):
        for position, likelihood in enumerate(by_class):
            scores[position] += math.log(likelihood)
    return softmax(scores)


def scaled(value, low, high):
    """A number's place in its training range, from 0 to 1. Halving keeps it finite."""
    if value is None:
        return None
    half_width = high / 2 - low / 2
    return clip((value / 2 - low / 2) / half_width, -1e100, 1e100) if half_width else 0.0


def difference(new, old, bounds):
    """How far apart two values lie. A missing one is as far away as the range allows."""
    if bounds is None:
        return 0.0 if new == old and new is not None else 1.0
    new, old = scaled(new, *bounds), scaled(old, *bounds)
    if new is None:
        return 1.0 if old is None else max(old, 1 - old)
    apart = max(new, 1 - new) if old is None else new - old
    return apart / max(1.0, new, 1 - new)


def squared_distance(new, old, ranges):
    total = 0.0
    for position, bounds in enumerate(ranges):
        apart = difference(new[position], old[position], bounds)
        total += apart * apart
    return total


def nearest_votes(values, training_rows, ranges, classes):
    """The nearest rows, all of them on a tie, vote by their weights."""
    distances = [squared_distance(values, old, ranges) for old, _, _ in training_rows]
    least = min(distances)
    votes = dict.fromkeys(classes, 1 / len(training_rows))
    for position, (_, label, weight) in enumerate(training_rows):
        if distances[position] == least:
            votes[label] += weight
    return normalised(list(votes.values()))
