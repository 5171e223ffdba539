"""A formula's value on one row, straight from the rules."""

import datetime
import math


def _date(days):
    return datetime.date(1970, 1, 1) + datetime.timedelta(days=math.floor(days))


def _seconds(start, end):
    _date(start), _date(end)  # each raises if it lies outside the calendar
    return math.floor((end - start) * 86400 + 0.5)


MEANINGS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "mod": math.fmod,
    "neg": lambda a: -a,
    "pow": math.pow,
    "square": lambda a: a * a,
    "cube": lambda a: a * a * a,
    "gt": lambda a, b: float(a > b),
    "ge": lambda a, b: float(a >= b),
    "lt": lambda a, b: float(a < b),
    "le": lambda a, b: float(a <= b),
    "eq": lambda a, b: float(a == b),
    "abs": abs,
    "log": lambda a: math.log(abs(a)),
    **{name: getattr(math, name) for name in ["exp", "log10", "asin", "acos", "atan"]},
    "ln": math.log,
    "slog": lambda a: math.copysign(math.log(1 + abs(a)), a),
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "tanh": math.tanh,
    "sigmoid": lambda a: 1 / (1 + math.exp(-a)),
    "hypot": math.hypot,
    "max": max,
    "min": min,
    "mean2": lambda a, b: (a + b) / 2,
    "mean3": lambda a, b, c: (a + b + c) / 3,
    "days": lambda a, b: _seconds(a, b) / 86400,
    "month": lambda a: _date(a).month,
    "weekday": lambda a: _date(a).isoweekday(),
    "hour": lambda a: _seconds(0, a) // 3600 % 24,
}


def operate(op, operands):
    if any(math.isnan(operand) for operand in operands):
        return 0.0
    try:
        result = MEANINGS[op](*operands)
    except (ValueError, ZeroDivisionError, OverflowError):
        return 0.0
    return result if math.isfinite(result) else 0.0
