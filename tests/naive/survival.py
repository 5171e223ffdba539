"""Survival metrics, pair by pair and row by row."""


def concordance(times, events, risks, weights):
    agreeing = total = 0.0
    for first in range(len(times)):
        for other in range(len(times)):
            is_later = times[other] > times[first]
            if events[first] and (is_later or (times[other] == times[first] and not events[other])):
                weight = weights[first] * weights[other]
                total += weight
                agreeing += weight * (
                    (risks[first] > risks[other]) + (risks[first] == risks[other]) / 2
                )
    return agreeing / total
