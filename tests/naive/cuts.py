"""What parting rows in two gains, by the definitions."""

import math


def entropy(stats):
    totals = [total for total in map(sum, zip(*stats, strict=True)) if total > 0]
    return -sum(total * math.log(total / sum(totals)) for total in totals)


def gain(low, high, routing):
    """Each side is a list of rows: weights by class or, for `routing`, one leaning."""
    if routing:
        return abs(sum(row[0] for row in high) - sum(row[0] for row in low)) / 2
    return entropy(low + high) - entropy(low) - entropy(high)


def best_gain(values, stats, routing):
    gains = [0.0]
    for threshold in sorted(set(values))[:-1]:
        low = [row for value, row in zip(values, stats, strict=True) if value <= threshold]
        high = [row for value, row in zip(values, stats, strict=True) if value > threshold]
        gains.append(gain(low, high, routing))
    return max(gains)
